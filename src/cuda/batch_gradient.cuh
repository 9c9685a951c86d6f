#pragma once

#include <functional>
#include <vector>

#include "cuda/blas.cuh"
#include "cuda/device_rows.cuh"
#include "cuda/module.h"
#include "kernels/loss.h"
#include "model/shape.h"

namespace schuss::cuda {

Shape shape_of(const Task& task);

/// Gathers rows into batches of a fixed size, and sums each one's gradient by matrix products, for a network or a
/// linear model. The launches for a full batch are captured in a graph. Its calls only queue work.
class BatchGradient {
 public:
  /// `use` is called with the number of rows, once a batch's work is queued.
  BatchGradient(const Task& task, size_t batch_rows, const float* weights, cudaStream_t stream,
                std::function<void(size_t)> use);

  /// With `order`, which lies on the GPU, takes rows order[0] to order[count - 1]. Otherwise the first `count`.
  void add(const DeviceRows& rows, const uint32_t* order, size_t count);
  /// Sums the rows of an unfinished batch.
  void flush();

  const float* gradient() const { return gradient_.get(); }
  /// Of each row of the batch. The costs are not weighted.
  const float* costs() const { return costs_.get(); }
  const float* row_weights() const { return row_weights_.get(); }

 private:
  void queue_products(size_t rows) const;

  kernels::LossFunction loss_;
  size_t batch_rows_;
  const float* weights_;
  cudaStream_t stream_;
  std::function<void(size_t)> use_;
  Blas blas_;
  std::vector<Layer> layers_;               // with their inputs padded
  std::vector<DeviceArray<float>> inputs_;  // of each layer, with a column of ones for its bias
  std::vector<DeviceArray<float>> slopes_;  // by each layer's outputs. The last holds the scores first.
  DeviceArray<float> labels_;
  DeviceArray<float> row_weights_;
  DeviceArray<float> costs_;
  DeviceArray<float> gradient_;
  size_t filled_ = 0;
  bool is_warm_ = false;
  Graph graph_;
};

}  // namespace schuss::cuda
