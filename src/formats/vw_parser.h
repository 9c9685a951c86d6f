#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "formats/parser.h"

namespace schuss {

/// For Vowpal Wabbit's text format with plain labels.
std::unique_ptr<Parser> make_vw_parser(const ParseSetup& setup);

/// What stands before the first bar. Parts that are left out are empty.
struct VwPrefix {
  std::string_view label;
  std::string_view importance;
  std::string_view base;
  std::string_view surplus;
  std::string_view tag;
};

/// As in VW, the last word is a tag if it touches the bar or starts with an apostrophe.
VwPrefix read_vw_prefix(std::string_view text);

}  // namespace schuss
