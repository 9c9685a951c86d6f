cmake_minimum_required(VERSION 3.25)
include(cmake/compiler.cmake)
project(schuss VERSION 0.1.0 LANGUAGES CXX)

option(SCHUSS_TESTS "Add the target schuss-unit-tests" OFF)
option(SCHUSS_FUZZ "Instrument everything for the target schuss-fuzz. Needs Clang" OFF)
option(CMAKE_UNITY_BUILD "Compile each folder as one unit, which halves the time of a full build" ON)
set(SCHUSS_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The program, the shared library and the Python extension share one set of objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# GCC 12 warns wrongly of overlap when strings are joined, and Clang of a deprecation within GCC's own stable_sort.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
  $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-restrict,-Wno-deprecated-declarations> -fno-math-errno -fno-trapping-math
  -fno-semantic-interposition)
if(SCHUSS_FUZZ)
  set(SCHUSS_SANITIZE address,undefined)
endif()
if(SCHUSS_SANITIZE)
  # Compiling takes far longer than the tests do, so only the kernels are optimised, and for fewer instruction sets.
  add_compile_options(-O0 -g1 -fsanitize=${SCHUSS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  set(kernel_options -O1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(SCHUSS_SANITIZE STREQUAL "thread")
    add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
  else()
    add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
  endif()
  # Highway's portable Expm1 converts a NaN to an integer, and the kernels give NaN whatever comes of that.
  set_source_files_properties(src/kernels/factors.cpp src/kernels/update.cpp
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=float-cast-overflow)
  add_link_options(-fsanitize=${SCHUSS_SANITIZE})
endif()
if(SCHUSS_FUZZ)
  # Tracing comparisons would take most of the time, in the loops over weights.
  add_compile_options(-O1 -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp -DHWY_COMPILE_ONLY_STATIC)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_compile_options(-march=haswell -maes)
  endif()
endif()

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
include(cmake/unity.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(schuss_library STATIC ${library_sources})
set_target_properties(schuss_library PROPERTIES OUTPUT_NAME schuss)
target_include_directories(schuss_library PUBLIC include src)
target_link_libraries(schuss_library
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE FastFloat::fast_float nlohmann_json::nlohmann_json PkgConfig::native ${BLIS_LIBRARY} ${CCTZ_LIBRARY}
    simdjson::simdjson ${CMAKE_DL_LIBS})
include(cmake/icu.cmake)
include(src/report/page/embed.cmake)
embed_report_page(schuss_library)
set_source_files_properties(src/api/model.cpp PROPERTIES COMPILE_DEFINITIONS SCHUSS_VERSION="${PROJECT_VERSION}")
# The kernels choose their own vectors. Merging their scalar stores into more only adds shuffles.
file(GLOB kernel_sources src/kernels/*.cpp)
set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize ${kernel_options})
unite_by_folder(schuss_library)

file(GLOB program_sources CONFIGURE_DEPENDS apps/cli/*.cpp)
add_executable(schuss ${program_sources})
target_include_directories(schuss PRIVATE apps)
target_link_libraries(schuss PRIVATE schuss_library CLI11::CLI11)
include(apps/server/server.cmake)
add_server(schuss)
unite_by_folder(schuss)

include(cmake/mpi.cmake)
include(cmake/pyarrow.cmake)
add_subdirectory(src/cuda)
add_subdirectory(python)
if(NOT SKBUILD)
  add_subdirectory(bench)
endif()
if(SCHUSS_TESTS)
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()
include(cmake/install.cmake)
