# Debian 12 has no Apache Arrow, so the Parquet module links the libraries in Python's pyarrow. Their names carry
# their version, so it can never load those of another.
find_python_package(pyarrow)
if(NOT pyarrow_folder)
  message(WARNING "Leaving out Parquet, which needs pyarrow. `make build` installs it.")
  return()
endif()

link_into_build(${pyarrow_folder}/include third-party/pyarrow)
file(GLOB arrow_libraries RELATIVE ${pyarrow_folder} ${pyarrow_folder}/libarrow.so.* ${pyarrow_folder}/libparquet.so.*)
add_schuss_module(parquet ${PROJECT_SOURCE_DIR}/modules/parquet/module.cpp)
target_include_directories(schuss_parquet SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/third-party/pyarrow)
target_compile_options(schuss_parquet PRIVATE -O0)  # the work is Arrow's, and its headers are large
foreach(library IN LISTS arrow_libraries)
  link_into_build(${pyarrow_folder}/${library} ${library})
  target_link_libraries(schuss_parquet PRIVATE ${PROJECT_BINARY_DIR}/${library})
  if(NOT SKBUILD)
    install(FILES ${pyarrow_folder}/${library} DESTINATION ${SCHUSS_PRIVATE_LIBDIR})
  endif()
endforeach()
if(SKBUILD)
  set_property(TARGET schuss_parquet APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../pyarrow)
endif()
