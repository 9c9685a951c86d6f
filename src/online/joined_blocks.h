#pragma once

#include <algorithm>

#include "formats/block.h"

namespace schuss {

/// Copies the records of a complete block. Call point_to_records() after the last.
inline void append_records(const Block& from, Block& to) {
  const size_t first_word = to.words.size();
  for (const uint32_t* record : from.records)
    to.starts.push_back(static_cast<uint32_t>(first_word + static_cast<size_t>(record - from.words.data())));
  to.words.resize(first_word + from.words.size());
  std::ranges::copy(from.words, to.words.data() + first_word);
}

inline void point_to_records(Block& block) {
  block.records.clear();
  for (const uint32_t start : block.starts) block.records.push_back(block.words.data() + start);
}

}  // namespace schuss
