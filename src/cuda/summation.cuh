#pragma once

#include <algorithm>
#include <memory>

#include "cuda/device_rows.cuh"
#include "cuda/module.h"
#include "cuda/resources.cuh"
#include "kernels/loss.h"

namespace schuss::cuda {

/// A way to sum cost and gradient over a pass. Its calls only queue work, and all pointers are to the GPU's memory.
class Summation {
 public:
  virtual ~Summation() = default;
  virtual void clear() = 0;
  virtual void add(const DeviceRows& rows, const float* weights) = 0;
  /// `totals` gets the two members of Totals.
  virtual void finish(double* gradient, double* totals) = 0;
};

/// The threads of one block must be able to hold a row.
inline constexpr size_t kMostFusedColumns = 4096;

/// For one output. Reads each row once.
std::unique_ptr<Summation> fused_summation(const Task& task, cudaStream_t stream);
/// For any number of outputs and columns. Reads each row twice.
std::unique_ptr<Summation> product_summation(const Task& task, cudaStream_t stream);

/// For networks and many outputs, with cuBLAS. `weights` must be those that add() gets.
std::unique_ptr<Summation> batched_summation(const Task& task, const float* weights, cudaStream_t stream);

inline kernels::LossFunction loss_of(const Task& task) {
  return {static_cast<Loss>(task.loss), task.outputs, task.parameter, task.rounding};
}

/// How many blocks of this kernel the GPU runs at once.
template <class Kernel>
size_t concurrent_blocks(Kernel kernel, int threads) {
  int processors = 0;
  int blocks_on_each = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_on_each, kernel, threads, 0));
  return static_cast<size_t>(std::max(1, processors * blocks_on_each));
}

}  // namespace schuss::cuda
