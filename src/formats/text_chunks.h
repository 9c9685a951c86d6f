#pragma once

#include <memory>

#include "formats/byte_stream.h"
#include "formats/origin.h"

namespace schuss {

/// Works out how the text is written, and cuts it into chunks of whole records.
std::unique_ptr<ChunkStream> cut_text(std::unique_ptr<ByteStream> bytes, const ReadRequest& request);

}  // namespace schuss
