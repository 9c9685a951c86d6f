#pragma once

#include <memory>

#include "data/batch.h"
#include "data/schema.h"
#include "kernels/foreign.h"

namespace schuss {

/// Records whose entries stay where a user's sparse matrix has them. Only the head of each, its fixed part, is kept.
/// Every index must have a direct slot, and no row of the matrix may be left out.
class LentEntries {
 public:
  LentEntries(const Layout& layout, const kernels::SparseMatrixView& matrix, std::shared_ptr<const void> owner)
      : head_words_(layout.fixed_words()), matrix_(matrix), owner_(std::move(owner)) {}

  /// Keeps the head of the next row's record, and returns the size of the whole.
  size_t add(const uint32_t* record);

  void set_highest_slot(uint32_t slot) { matrix_.highest_slot = slot; }

  const uint32_t* head(uint64_t row) const { return heads_.data() + row * head_words_; }
  /// Fills in the batch's starts, slots and unscaled values for the rows of these heads.
  void fill(kernels::Records heads, Batch& batch) const;
  /// Replaces heads by whole records, which it writes to `space`.
  void complete(std::span<const uint32_t*> heads, Buffer<uint32_t>& space) const;

 private:
  size_t head_words_;
  kernels::SparseMatrixView matrix_;
  std::shared_ptr<const void> owner_;
  Buffer<uint32_t> heads_;
  size_t rows_ = 0;
};

}  // namespace schuss
