#pragma once

#include <memory>

#include "formats/parser.h"

namespace schuss {

/// For CSV and its relatives.
std::unique_ptr<Parser> make_table_parser(const ParseSetup& setup);

}  // namespace schuss
