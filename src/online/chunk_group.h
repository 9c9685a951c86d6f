#pragma once

#include <vector>

#include "formats/input.h"

namespace schuss {

/// Chunks that are learned in one call.
struct ChunkGroup {
  std::vector<Chunk> chunks;
  bool is_last = false;  ///< The input has ended.

  /// Reads on until it has about this many rows or bytes, or the input pauses or ends. Rows are for
  /// the start of a stream, which takes fewer of a wide table.
  void gather(Input& input, size_t rows, size_t bytes);
};

}  // namespace schuss
