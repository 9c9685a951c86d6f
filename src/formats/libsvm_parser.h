#pragma once

#include <memory>
#include <string_view>

#include "formats/parser.h"

namespace schuss {

std::unique_ptr<Parser> make_libsvm_parser(const ParseSetup& setup);

/// The label of a line. Empty if it has none.
std::string_view libsvm_label(std::string_view line);

}  // namespace schuss
