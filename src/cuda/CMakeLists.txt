# The .cu files make a module that the program loads on demand. The .cpp files are part of the library.
# nvcc is called directly, since CMake 3.25.1 cannot ask it for C++20.
option(SCHUSS_CUDA "Build the module for --device cuda if nvcc is found" ON)
find_program(SCHUSS_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin)
if(SCHUSS_CUDA AND SCHUSS_NVCC)
  execute_process(COMMAND ${SCHUSS_NVCC} --version OUTPUT_VARIABLE nvcc_banner)
  string(REGEX MATCH "release ([0-9]+)" nvcc_release "${nvcc_banner}")
endif()
if(NOT nvcc_release OR CMAKE_MATCH_1 LESS 12)
  message(STATUS "Leaving out the module for --device cuda, which needs SCHUSS_CUDA and nvcc 12 or later")
  return()
endif()

# Machine code for Hopper, and PTX that the driver compiles for any other GPU from Turing on.
set(targets -gencode=arch=compute_75,code=sm_90 -gencode=arch=compute_75,code=compute_75)
file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${SCHUSS_NVCC} -std=c++20 -O2 ${targets} -Xcompiler=-fPIC,-Wall,-Wextra,-Wno-missing-field-initializers
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
      -MD -MF ${name}.d -c ${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.o
    DEPENDS ${source} DEPFILE ${name}.d VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()

# The CUDA runtime is linked in, so that running takes only the driver, and for some runs cuBLAS.
file(REAL_PATH ${SCHUSS_NVCC}/../.. toolkit)
set(module ${PROJECT_BINARY_DIR}/libschuss_cuda.so)
add_custom_command(OUTPUT ${module}
  COMMAND ${SCHUSS_NVCC} -shared ${targets} --cudart=static -Xlinker=-rpath,${toolkit}/lib64 ${objects} -o ${module}
  DEPENDS ${objects} VERBATIM)
add_custom_target(schuss_cuda ALL DEPENDS ${module})
install(PROGRAMS ${module} DESTINATION ${SCHUSS_PRIVATE_LIBDIR})
