#include "data/pass_order.h"

#include <algorithm>
#include <numeric>

namespace schuss {

PassOrder::PassOrder(const RowStore& store, uint64_t seed, std::optional<uint64_t> shuffle, RankRange range,
                     size_t growth)
    : store_(store), seed_(seed), shuffle_(shuffle), range_(range) {
  const uint64_t run_bytes = std::max<uint64_t>(1, store.bytes() / std::max<size_t>(1, store.runs()));
  // In order, a window should stay in the cache. Shuffled, it needs many runs but must stay small in memory.
  const uint64_t runs =
      shuffle ? std::clamp<uint64_t>((uint64_t{8} << 20) / run_bytes, 32, 512) : (128 << 10) / (run_bytes * growth);
  constexpr uint64_t kFewestRows = 8;  // a tile of the kernels
  const uint64_t fewest_runs = 1 + (kFewestRows - 1) * store.runs() / std::max<uint64_t>(1, store.rows());
  runs_per_window_ = std::clamp<uint64_t>(std::max(runs, fewest_runs), 1, std::max<size_t>(1, store.runs()));
  windows_ = (store.runs() + runs_per_window_ - 1) / runs_per_window_;
  if (!shuffle) return;

  Random random(seed, *shuffle);
  runs_.assign(windows_ * runs_per_window_, UINT32_MAX);
  for (size_t stretch = 0; stretch < runs_per_window_; ++stretch) {
    const size_t first = stretch * store.runs() / runs_per_window_;
    const size_t end = (stretch + 1) * store.runs() / runs_per_window_;
    const std::span<uint32_t> entries(runs_.data() + stretch * windows_, windows_);
    std::iota(entries.begin(), entries.begin() + static_cast<ptrdiff_t>(end - first), static_cast<uint32_t>(first));
    random.shuffle(entries);
  }
}

void PassOrder::read(size_t index, Window& window) const {
  read_heads(index, window);
  if (store_.lent() != nullptr) store_.lent()->complete(window.records, window.space);
}

void PassOrder::list_runs(size_t index, std::vector<uint32_t>& runs) const {
  runs.clear();
  for (size_t i = 0; i < runs_per_window_; ++i) {
    const size_t run = shuffle_ ? runs_[i * windows_ + index] : index * runs_per_window_ + i;
    if (run < store_.runs()) runs.push_back(static_cast<uint32_t>(run));
  }
}

template <class Row>
void PassOrder::select_and_shuffle(size_t index, std::span<const uint32_t> runs, Buffer<Row>& rows) const {
  if (!range_.is_everything()) {
    const RowRanks ranks(seed_);
    const Hand hand = store_.hand();
    const Row* next = rows.data();
    Row* kept = rows.data();
    for (const uint32_t run : runs) {
      for (uint64_t row = store_.first_row(run); row < store_.first_row(run + 1); ++row) {
        *kept = *next++;
        kept += ranks(hand.input_row(row)) - range_.first <= range_.last - range_.first ? 1 : 0;
      }
    }
    rows.resize(static_cast<size_t>(kept - rows.data()));
  }
  if (shuffle_) Random(Random(seed_, *shuffle_).at(index), 1).shuffle(std::span(rows));
}

void PassOrder::read_heads(size_t index, Window& window) const {
  list_runs(index, window.runs);
  store_.read(window.runs, window.space, window.records);
  select_and_shuffle(index, window.runs, window.records);
}

void PassOrder::list_rows(size_t index, Buffer<uint32_t>& rows) const {
  std::vector<uint32_t> runs;
  list_runs(index, runs);
  rows.clear();
  for (const uint32_t run : runs) {
    for (uint64_t row = store_.first_row(run); row < store_.first_row(run + 1); ++row)
      rows.push_back(static_cast<uint32_t>(row));
  }
  select_and_shuffle(index, runs, rows);
}

}  // namespace schuss
