# What `cmake --install` gives, or under pip what the wheel holds.

# Adds a rule that writes a file from the program's help, which is made from the table of options.
function(write_from_help script file)
  add_custom_command(OUTPUT ${file}
    COMMAND ${Python_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/scripts/${script} $<TARGET_FILE:schuss> ${file}
    DEPENDS schuss scripts/${script} scripts/options_page.py VERBATIM)
  add_custom_target(schuss_${file} ALL DEPENDS ${file})
endfunction()

if(SKBUILD)
  # The command is the program itself, so that it starts without Python. From bin, these lead to the package in a
  # virtual environment or a home folder, in Debian's and Fedora's system folders, and under pip's --target.
  set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  foreach(packages lib/${python}/site-packages lib/${python}/dist-packages lib64/${python}/site-packages .)
    set_property(TARGET schuss APPEND PROPERTY INSTALL_RPATH $ORIGIN/../${packages}/${SCHUSS_PRIVATE_LIBDIR})
  endforeach()
  install(TARGETS schuss DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS schuss_python DESTINATION schuss)
  write_from_help(keywords_stub.py _keywords.pyi)
  install(FILES ${PROJECT_BINARY_DIR}/_keywords.pyi DESTINATION schuss)
  install(CODE "set(program \"$<TARGET_FILE:schuss>\")\nset(folder ${SCHUSS_PRIVATE_LIBDIR})")
  install(CODE "set(module \"$<TARGET_FILE:schuss_charsets>\")")
  find_python_package(nanobind)
  install(CODE "set(nanobind \"${nanobind_folder}\")")
  install(SCRIPT cmake/bundle.cmake)
  return()
endif()

# The same objects as a shared library, whose users so need none of its dependencies' headers.
file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
add_library(schuss_shared SHARED ${PROJECT_BINARY_DIR}/generated/empty.cpp)
target_link_libraries(schuss_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,schuss_library>)
target_link_options(schuss_shared PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(schuss_shared INTERFACE cxx_std_20)
set_target_properties(schuss_shared PROPERTIES OUTPUT_NAME schuss EXPORT_NAME schuss VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH "$ORIGIN/schuss" UNITY_BUILD OFF)
file(RELATIVE_PATH to_modules /${CMAKE_INSTALL_BINDIR} /${SCHUSS_PRIVATE_LIBDIR})
set_property(TARGET schuss APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_modules})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/schuss)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(schussConfigVersion.cmake COMPATIBILITY SameMinorVersion)
write_from_help(man_page.py schuss.1)

install(TARGETS schuss)
install(TARGETS schuss_shared EXPORT schussConfig INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/schuss TYPE INCLUDE)
install(EXPORT schussConfig NAMESPACE schuss:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/schussConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/schuss.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
