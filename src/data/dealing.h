#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "kernels/columns.h"

namespace schuss {

// Rows are dealt to shards like cards: of every `shards` rows in a row, each shard gets one. Who gets the first changes
// at random, so that no pattern in the input, such as alternating classes, falls to one shard. So the shards are alike
// and of one size however the input is sorted or divided.

inline uint64_t first_dealt_to(uint64_t turn, uint64_t shards) { return ((mix(turn) >> 32) * shards) >> 32; }

/// The rows that one shard gets.
struct Hand {
  uint64_t shard = 0;
  uint64_t shards = 1;

  /// The number in the input of the shard's own row.
  uint64_t input_row(uint64_t row) const {
    if (shards == 1) return row;
    const uint64_t first = first_dealt_to(row, shards);
    return row * shards + (shard >= first ? shard - first : shard + shards - first);
  }
};

/// Deals consecutive rows of the input.
class Dealer {
 public:
  Dealer(size_t shards, uint64_t first_row) : hands_(shards), row_(first_row) {}

  /// The records for each shard. Valid until the next call.
  const std::vector<std::vector<const uint32_t*>>& deal(kernels::Records records);

 private:
  std::vector<std::vector<const uint32_t*>> hands_;
  uint64_t row_;
};

}  // namespace schuss
