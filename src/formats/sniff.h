#pragma once

#include <string_view>

#include "formats/byte_stream.h"
#include "formats/origin.h"

namespace schuss {

/// Works out how a source is written from its first bytes, which must lie in a Buffer and end in a line feed.
/// Returns the length of the title above the header.
size_t sniff(std::string_view start, bool is_whole, const ReadRequest& request, Source& source);

/// Whether lines end in a carriage return alone, as on old Macs. Cells may then still hold line feeds.
bool has_lone_returns(std::string_view start);

// These refuse what schuss does not read, and name what it is: by its first bytes, and by its first decoded text.
void check_signature(ByteStream& bytes);
void check_is_text(std::string_view start, std::string_view name);

}  // namespace schuss
