#pragma once

// JSON Lines: a table with one object on each line, keyed by column name. A key that a row lacks is a missing value.

#include <functional>
#include <memory>

#include "formats/parser.h"
#include "schuss/row.h"

namespace schuss {

bool looks_like_json(std::string_view start);
/// Takes the columns from the keys of these first lines. Here and below, text must lie in a Buffer.
void sniff_json_lines(std::string_view start, Source& source);

/// Passes over lines that are no rows, and takes what is nested as missing.
void for_each_json_row(std::string_view text, size_t most_rows, const std::function<void(Row)>& visit);

std::unique_ptr<Parser> make_json_parser(const ParseSetup& setup);

}  // namespace schuss
