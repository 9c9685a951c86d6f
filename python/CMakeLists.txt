# pip builds and installs this. In any other build, the target schuss_python leaves a package to import in python/.
find_python_package(nanobind)
if(NOT SKBUILD AND NOT (Python_Development.Module_FOUND AND nanobind_folder))
  message(STATUS "Leaving out the target schuss_python, which needs Python's headers and nanobind")
  return()
endif()
# Under a fixed name, as link_into_build() gives. nanobind would see through a link.
file(COPY ${nanobind_folder} DESTINATION ${PROJECT_BINARY_DIR}/third-party)
include(${PROJECT_BINARY_DIR}/third-party/nanobind/cmake/nanobind-config.cmake)

file(GLOB binding_sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(schuss_python NB_SUPPRESS_WARNINGS ${binding_sources})
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # which keeps it from clang-tidy
target_include_directories(schuss_python PRIVATE .)
target_link_libraries(schuss_python PRIVATE schuss_library)
target_link_options(schuss_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(schuss_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/schuss INSTALL_RPATH $ORIGIN/lib)
unite_by_folder(schuss_python)

if(SKBUILD)
  return()
endif()
set_target_properties(schuss_python nanobind-static PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(schuss_python schuss)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/schuss)
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} schuss/[a-z_]*)
list(REMOVE_ITEM package_files schuss/__pycache__)
foreach(name IN LISTS package_files)
  link_into_build(${CMAKE_CURRENT_SOURCE_DIR}/${name} python/${name})
endforeach()
link_into_build(../.. python/schuss/lib)
