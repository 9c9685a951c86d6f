#pragma once

#include <string_view>

#include "formats/source.h"

namespace schuss {

/// The part of sniff() for tables: separator, quoting, decimal mark, title and header.
size_t sniff_table(std::string_view start, bool is_whole, const Options& options, Source& source);

/// Leaves one space between cells and none at either end of a line.
void squeeze_blanks(Buffer<char>& text);

}  // namespace schuss
