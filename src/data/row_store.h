#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"
#include "data/dealing.h"
#include "data/lent_entries.h"
#include "data/schema.h"
#include "kernels/columns.h"

namespace schuss {

/// Records in their order of arrival: in memory up to a budget, and in a temporary file beyond it.
/// They are read in runs of neighbouring rows. The runs depend on the rows alone, not on the budget.
class RowStore {
 public:
  /// `hand` tells which rows of the input it will get.
  RowStore(const Layout& layout, uint64_t memory_bytes, Hand hand = {});

  /// Before any add(). The store then holds no entries of its own.
  void borrow(LentEntries entries) { lent_ = std::move(entries); }
  LentEntries* lent() { return lent_ ? &*lent_ : nullptr; }
  const LentEntries* lent() const { return lent_ ? &*lent_ : nullptr; }
  void add(kernels::Records records);
  /// Call once, after the last add() and before reading.
  void finish();

  const Hand& hand() const { return hand_; }
  uint64_t rows() const { return end_.row; }
  uint64_t bytes() const { return end_.word * sizeof(uint32_t); }
  /// Of the budget.
  uint64_t spare_bytes() const { return (budget_words_ - memory_words_) * sizeof(uint32_t); }
  size_t runs() const { return run_starts_.size() - 1; }
  uint64_t first_row(size_t run) const { return run_starts_[run].row; }

  /// Lists the records of some runs, in that order. Those from disk are read into `space`. Safe on many threads.
  /// Where entries are lent, it lists only the heads.
  void read(std::span<const uint32_t> runs, Buffer<uint32_t>& space, Buffer<const uint32_t*>& records) const;

 private:
  struct Position {
    uint64_t word = 0;
    uint64_t row = 0;
  };

  void append(const uint32_t* words, size_t count);
  void count_row(size_t words) {
    end_ = {end_.word + words, end_.row + 1};
    if (end_.word - run_starts_.back().word >= run_words_) start_run();
  }
  void start_run();
  void flush();

  Layout layout_;
  Hand hand_;
  uint64_t budget_words_;
  // One reservation, so that every run in memory is contiguous. Pages cost nothing until they are written.
  Buffer<uint32_t> memory_;
  uint64_t memory_words_ = 0;
  std::optional<LentEntries> lent_;
  std::optional<File> disk_;
  Buffer<uint32_t> unwritten_;
  std::vector<Position> run_starts_{{}};
  uint64_t run_words_;
  Position end_;
};

}  // namespace schuss
