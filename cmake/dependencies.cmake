# Finds the system's libraries. If any are missing, it names the command that installs them all.

set(missing_packages)
# need(VARIABLE PACKAGE): the Debian package is missing unless the variable is true.
macro(need variable package)
  if(NOT ${variable})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

find_library(BLIS_LIBRARY blis)
need(BLIS_LIBRARY libblis-serial-dev)
find_library(CCTZ_LIBRARY cctz)
need(CCTZ_LIBRARY libcctz-dev)
find_package(Boost 1.81 CONFIG QUIET)
need(Boost_FOUND libboost1.81-dev)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js /usr/local/share/javascript/chart.js
  DOC "Chart.js 3")
need(CHART_JS libjs-chart.js)
find_package(CLI11 QUIET)
need(CLI11_FOUND libcli11-dev)
find_package(FastFloat QUIET)
need(FastFloat_FOUND libfast-float-dev)
find_package(fmt QUIET)
need(fmt_FOUND libfmt-dev)
find_package(ICU QUIET COMPONENTS data i18n uc)
need(ICU_FOUND libicu-dev)
find_package(nlohmann_json QUIET)
need(nlohmann_json_FOUND nlohmann-json3-dev)
find_package(simdjson QUIET)
need(simdjson_FOUND libsimdjson-dev)
find_package(PkgConfig QUIET)
need(PKG_CONFIG_FOUND pkgconf)
foreach(library libhwy libisal libxxhash libzstd)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${library} QUIET ${library})
  endif()
  need(${library}_FOUND ${library}-dev)
endforeach()

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python QUIET COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
need(Python_Interpreter_FOUND python3)
if(SKBUILD)
  need(Python_Development.Module_FOUND python3-dev)
endif()

if(missing_packages)
  fail_for_packages(${missing_packages})
endif()
find_package(Threads REQUIRED)
# XXH3 gave other hashes before 0.8.
pkg_check_modules(native REQUIRED QUIET IMPORTED_TARGET libhwy libhwy-contrib libisal libxxhash>=0.8 libzstd)

# Sets NAME_folder to the folder of a Python package, or to nothing.
function(find_python_package name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(*u.find_spec('${name}').submodule_search_locations)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${name}_folder "${folder}" PARENT_SCOPE)
endfunction()
