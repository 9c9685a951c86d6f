#include "data/lent_entries.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace schuss {

size_t LentEntries::add(const uint32_t* record) {
  for (size_t word = 0; word < head_words_; ++word) heads_.push_back(record[word]);
  const auto entries = static_cast<size_t>(matrix_.starts[rows_ + 1] - matrix_.starts[rows_]);
  ++rows_;
  return head_words_ + 1 + 2 * entries;
}

void LentEntries::fill(kernels::Records heads, Batch& batch) const {
  Buffer<uint32_t> firsts(heads.size());
  uint32_t* starts = scratch(batch.starts, heads.size() + 1);
  starts[0] = 0;
  for (size_t r = 0; r < heads.size(); ++r) {
    const size_t row = static_cast<uint32_t>(heads[r] - heads_.data()) / static_cast<uint32_t>(head_words_);
    firsts[r] = static_cast<uint32_t>(matrix_.starts[row]);
    starts[r + 1] = starts[r] + static_cast<uint32_t>(matrix_.starts[row + 1] - matrix_.starts[row]);
  }
  const size_t total = starts[heads.size()];
  uint32_t* slots = scratch(batch.slots, total + kernels::kLookAhead);
  float* values = scratch(batch.values, total + kernels::kLanes);
  kernels::gather_rows(matrix_, firsts, starts, slots, values);
  std::fill_n(slots + total, kernels::kLookAhead, 0);
  batch.values.resize(total);
}

void LentEntries::complete(std::span<const uint32_t*> heads, Buffer<uint32_t>& space) const {
  Batch batch;
  fill(heads, batch);
  uint32_t* next = scratch(space, heads.size() * (head_words_ + 1) + 2 * batch.values.size());
  for (size_t r = 0; r < heads.size(); ++r) {
    const uint32_t* head = std::exchange(heads[r], next);
    const uint32_t entries = batch.starts[r + 1] - batch.starts[r];
    next = std::copy_n(head, head_words_, next);
    *next++ = entries;
    next = std::copy_n(batch.slots.data() + batch.starts[r], entries, next);
    std::memcpy(next, batch.values.data() + batch.starts[r], entries * sizeof(float));
    next += entries;
  }
}

}  // namespace schuss
