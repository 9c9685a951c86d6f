#pragma once

#include "cuda/cuda_rows.h"
#include "optim/descent.h"

namespace schuss {

/// Mini-batch passes of a descent on a GPU, over stored rows in the order that the CPU would take them. If all rows
/// fit there, a pass sends only their order. Refers to the store and to the parts of the featuriser.
class CudaPasses {
 public:
  CudaPasses(const RowStore& store, const Featuriser& featuriser, const Descent& descent, uint64_t most_bytes,
             ThreadPool& pool);

  /// Learns from some thousands of batches, from this window on, and leaves the descent up to date.
  /// Returns the next window.
  size_t learn(const PassOrder& order, size_t first_window, Descent& descent);

  /// Of the last call's rows, each from before its update.
  std::span<const float> costs() const { return costs_; }
  const float* row_weights() const { return row_weights_.data(); }

 private:
  void send(const PassOrder& order, size_t first, size_t end);

  const RowStore& store_;
  Featuriser featuriser_;
  ThreadPool& pool_;
  CudaRows rows_;
  bool are_rows_there_ = false;
  std::vector<Buffer<uint32_t>> orders_of_windows_;
  Buffer<uint32_t> order_;
  Buffer<float> costs_;
  Buffer<float> row_weights_;
};

}  // namespace schuss
