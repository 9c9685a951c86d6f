# What must be settled before CMake tries the compiler.

function(fail_for_packages)
  list(JOIN ARGN " " packages)
  message(FATAL_ERROR "Some system packages are missing. On Debian or Ubuntu, this installs them:\n"
    "  sudo apt-get install ${packages}\n")
endfunction()

find_program(ANY_COMPILER NAMES ${CMAKE_CXX_COMPILER} $ENV{CXX} c++ g++ clang++ NO_CACHE)
if(NOT ANY_COMPILER)
  file(STRINGS ${CMAKE_CURRENT_SOURCE_DIR}/scripts/packages/build.txt packages REGEX "^[a-z]")
  list(TRANSFORM packages REPLACE " *#.*" "")
  fail_for_packages(${packages})
endif()

# With paths relative to the source, builds in other folders and from other copies of it share their objects.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT DEFINED ENV{CMAKE_CXX_COMPILER_LAUNCHER})
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CMAKE_CURRENT_SOURCE_DIR} ${CCACHE})
endif()
