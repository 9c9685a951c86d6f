#pragma once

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

}  // namespace schuss
