#pragma once

// Stored rows that are made from others, so that one parse serves runs that would have read differently.

#include <memory>
#include <vector>

#include "train/stored_rows.h"

namespace schuss {

/// What --hold-out keeps from a run.
struct WithheldRows {
  uint64_t count = 0;
  Buffer<uint32_t> words;
  std::vector<const uint32_t*> judged;  ///< Some of them, which are the same for any share that covers their number.
};

/// About how many withheld rows judge a run on these.
uint64_t most_judged_rows(uint64_t rows, uint64_t bytes);

/// Replaces the stored rows by a copy that lacks those which the options hold out, and returns the latter.
std::shared_ptr<const WithheldRows> withhold(const Options& options, Reading& reading, StoredRows& stored);

/// Gives the vocabulary and the rows the slots of a parse with these --bits, which cannot be more than before if any
/// token is hashed. `withheld` may be null.
void change_bits(unsigned bits, uint64_t seed, Reading& reading, StoredRows& stored,
                 std::shared_ptr<const WithheldRows>& withheld);

}  // namespace schuss
