#pragma once

#include <cstdint>

#include "base/buffer.h"

namespace schuss {

struct Block;
struct Layout;

/// Records, with the slots of the file's own vocabulary. In place of a hashed slot stands the first hashed slot plus
/// an index into `keys` and `fields`, so that any other vocabulary can place the token anew.
struct PackedFrame {
  uint64_t unlabelled = 0;
  uint64_t skipped = 0;
  Buffer<uint32_t> words;
  Buffer<uint64_t> keys;
  Buffer<uint32_t> fields;

  /// The block must have been read for Purpose::kPack.
  void add(const Block& block, const Layout& layout, uint32_t first_hashed);
  void serialize(auto& archive) { archive(unlabelled, skipped, words, keys, fields); }
};

}  // namespace schuss
