# Parts that need large libraries are modules, which base/module.h loads on demand. They lie in the top folder of a
# build, and are installed together in SCHUSS_PRIVATE_LIBDIR. The loader's run path leads to either.
include(GNUInstallDirs)
if(SKBUILD)
  set(SCHUSS_PRIVATE_LIBDIR schuss/lib)
else()
  set(SCHUSS_PRIVATE_LIBDIR ${CMAKE_INSTALL_LIBDIR}/schuss)
endif()
# One run path for both. Otherwise CMake pads that of the build with empty entries, which mean the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)

# pip keeps the packages for a build in a new folder each time. Under a fixed name, ccache recognises their files.
function(link_into_build target name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/third-party)
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
endfunction()

# add_schuss_module(NAME SOURCE...) makes the target schuss_NAME and the file libschuss_NAME.so.
function(add_schuss_module name)
  add_library(schuss_${name} MODULE ${ARGN})
  target_include_directories(schuss_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(schuss_${name} PROPERTIES UNITY_BUILD OFF)
  install(TARGETS schuss_${name} LIBRARY DESTINATION ${SCHUSS_PRIVATE_LIBDIR})
endfunction()
