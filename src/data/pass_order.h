#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/row_sample.h"
#include "data/row_store.h"

namespace schuss {

/// Which rows of a store take part: those whose rank is in [first, last].
struct RankRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;

  bool is_everything() const { return first == 0 && last == UINT64_MAX; }
};

/// The order of one pass over a store, as a sequence of windows that can be read independently.
///
/// A shuffled pass divides the store into up to 512 stretches. Each window takes one random run from every stretch
/// and shuffles the rows. So each window mirrors the whole input, even a sorted one, yet reads are sequential.
class PassOrder {
 public:
  struct Window {
    Buffer<const uint32_t*> records;
    Buffer<uint32_t> space;
    std::vector<uint32_t> runs;
  };

  /// Without `shuffle`, which numbers the pass, rows come in their order of arrival, in windows that stay in the
  /// cache even when their features are `growth` times as large as their records.
  PassOrder(const RowStore& store, uint64_t seed, std::optional<uint64_t> shuffle, RankRange range = {},
            size_t growth = 1);

  const RowStore& store() const { return store_; }
  size_t windows() const { return windows_; }
  void read(size_t index, Window& window) const;
  /// The same, but where the store's entries are lent the records are only heads.
  void read_heads(size_t index, Window& window) const;
  /// The low 32 bits of the numbers of those rows, without reading them.
  void list_rows(size_t index, Buffer<uint32_t>& rows) const;

 private:
  void list_runs(size_t index, std::vector<uint32_t>& runs) const;
  template <class Row>
  void select_and_shuffle(size_t index, std::span<const uint32_t> runs, Buffer<Row>& rows) const;

  const RowStore& store_;
  uint64_t seed_;
  std::optional<uint64_t> shuffle_;
  RankRange range_;
  size_t runs_per_window_;
  size_t windows_;
  std::vector<uint32_t> runs_;  // shuffled: `windows_` entries for each stretch, some of them past the last run
};

}  // namespace schuss
