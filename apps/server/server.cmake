# Adds `schuss serve` to a program. Boost is needed as headers only.
function(add_server target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/openapi.json)
  file(READ ${folder}/openapi.json description)
  string(CONFIGURE "${description}" OPENAPI @ONLY)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/server/openapi.cpp @ONLY CONTENT [[
#include "server/service.h"

// NOLINTNEXTLINE(readability-function-size)
std::string_view schuss::server::openapi_json() { return R"json(@OPENAPI@)json"; }
]])
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources} ${PROJECT_BINARY_DIR}/generated/server/openapi.cpp)
  target_link_libraries(${target} PRIVATE Boost::headers)
endfunction()
