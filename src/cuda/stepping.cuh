#pragma once

#include "cuda/batch_gradient.cuh"

namespace schuss::cuda {

/// Mini-batch descent with the weights and their state on the GPU. module.h describes the calls.
class Stepping {
 public:
  Stepping(const Task& task, cudaStream_t stream);

  void begin(const Steps& steps);
  /// Learns from these rows in their order.
  void add(const DeviceRows& rows) { batches_.add(rows, nullptr, rows.count); }
  /// `order` lies on the host, and has Steps::rows entries.
  void add(const DeviceRows& rows, const uint32_t* order);
  void finish();

 private:
  void step(size_t rows);

  cudaStream_t stream_;
  size_t size_;
  Steps steps_{};
  DeviceArray<float> cells_;  // [plane][weight]
  DeviceArray<float> average_;
  DeviceArray<float> penalised_;
  size_t capacity_ = 0;  // of the next three, in rows
  DeviceArray<uint32_t> order_;
  DeviceArray<float> costs_;
  DeviceArray<float> row_weights_;
  size_t learned_ = 0;
  BatchGradient batches_;
};

}  // namespace schuss::cuda
