# The module that mpirun needs. Without MPI's headers schuss is built all the same.
pkg_check_modules(mpi QUIET IMPORTED_TARGET ompi-c)
if(NOT mpi_FOUND)
  message(STATUS "Leaving out MPI, which needs libopenmpi-dev")
  return()
endif()

add_schuss_module(mpi ${PROJECT_SOURCE_DIR}/modules/mpi/module.cpp)
target_compile_definitions(schuss_mpi PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(schuss_mpi PRIVATE PkgConfig::mpi)
add_dependencies(schuss schuss_mpi)
