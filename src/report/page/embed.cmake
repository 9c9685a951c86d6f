# Joins the report's template, styles and scripts with Chart.js, and compiles the page into a target.

# The SHA-256 of a text in base64, which is how a content security policy names an inline script.
function(policy_hash text result)
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  set(base64 "")
  foreach(index RANGE 42)
    # Digit i is six bits from bit 6i on, which lie within two hexadecimal digits.
    math(EXPR start "${index} * 6 / 4")
    string(SUBSTRING "${hex}0" ${start} 2 byte)
    math(EXPR digit "(0x${byte} >> (2 - ${index} * 6 % 4)) & 63")
    string(SUBSTRING ${alphabet} ${digit} 1 letter)
    string(APPEND base64 ${letter})
  endforeach()
  set(${result} "'sha256-${base64}='" PARENT_SCOPE)
endfunction()

function(embed_report_page target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(scripts dom.js charts.js common.js convergence.js train.js studies.js tune.js serve.js main.js)
  list(TRANSFORM scripts PREPEND ${folder}/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${CHART_JS} ${scripts} ${folder}/report.css ${folder}/report.html)

  file(READ ${CHART_JS} LIBRARY)
  file(READ ${folder}/report.css STYLE)
  set(SCRIPT "\"use strict\";\n")
  foreach(path IN LISTS scripts)
    file(READ ${path} part)
    string(APPEND SCRIPT "${part}")
  endforeach()
  foreach(name LIBRARY STYLE SCRIPT)
    policy_hash("${${name}}" ${name}_HASH)
  endforeach()

  # The place of the data ends one function and begins the next.
  set(DATA ")page\"; }\nstd::string_view page_after_data() { return R\"page(")
  file(READ ${folder}/report.html template)
  string(CONFIGURE "${template}" PAGE @ONLY)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/report_page.cpp @ONLY CONTENT [[
#include "report/page.h"

// NOLINTBEGIN(readability-function-size)

namespace schuss {
std::string_view page_before_data() { return R"page(@PAGE@)page"; }
}  // namespace schuss
// NOLINTEND(readability-function-size)
]])
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated/report_page.cpp)
endfunction()
