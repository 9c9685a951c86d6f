# Parts that need large libraries are modules, which base/module.h loads on demand. They lie in the top folder of a
# build, and are installed together in SCHUSS_PRIVATE_LIBDIR. The loader's run path leads to either.
include(GNUInstallDirs)
set(CMAKE_BUILD_RPATH $ORIGIN)
if(SKBUILD)
  set(SCHUSS_PRIVATE_LIBDIR schuss/lib)
else()
  set(SCHUSS_PRIVATE_LIBDIR ${CMAKE_INSTALL_LIBDIR}/schuss)
endif()

# add_schuss_module(NAME SOURCE...) makes the target schuss_NAME and the file libschuss_NAME.so.
function(add_schuss_module name)
  add_library(schuss_${name} MODULE ${ARGN})
  target_include_directories(schuss_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(schuss_${name} PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS schuss_${name} LIBRARY DESTINATION ${SCHUSS_PRIVATE_LIBDIR})
endfunction()
