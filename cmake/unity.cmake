# Each folder is one translation unit, so that its headers are parsed once. File-local names must therefore be unique
# within a folder.
function(unite_by_folder target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    # A kernel includes itself once for each instruction set, and has to stay apart.
    if(NOT group STREQUAL "kernels")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    else()
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
  # Without optimisation, the standard library's headers are a third of the work. An optimised build does without this,
  # since ccache shares its objects with pip's.
  if(SCHUSS_SANITIZE AND target STREQUAL "schuss_library")
    target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <chrono> <cmath> <filesystem> <functional> <map>
      <numeric> <optional> <span> <thread> <unordered_map> <fmt/format.h>)
  endif()
endfunction()
