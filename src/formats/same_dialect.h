#pragma once

#include <string_view>

#include "formats/source.h"

namespace schuss {

/// For a source that has been sniffed: sets `header_line`, if later ones can be known by it.
void note_header_line(std::string_view start, Source& source);

/// Whether a text starts with the header of an earlier table, and has nothing that could make sniff() read it in
/// another way. Sniffing a small file takes ten times as long as parsing it, and this takes less.
bool has_same_dialect(std::string_view start, const Source& earlier);

}  // namespace schuss
