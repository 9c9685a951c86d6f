#pragma once

#include <optional>
#include <string_view>

#include "formats/source.h"

namespace schuss {

struct Schema;

/// The part of sniff() for tables: separator, quoting, decimal mark, title and header.
size_t sniff_table(std::string_view start, bool is_whole, const Options& options, const Schema* known, Source& source);

/// For later lines of a source that `doubts_quotes`, in a Buffer. Quotes are ordinary characters if some are stray and
/// each line is a whole row without them. Empty if these lines do not tell.
std::optional<bool> are_quotes_text(std::string_view lines, const Source& source, bool are_last);

/// Leaves one space between cells and none at either end of a line.
void squeeze_blanks(Buffer<char>& text);

}  // namespace schuss
