// The gradient over all rows as a sum, in doubles, over batches that do not depend on where the pass is cut.

#include <optional>

#include "cuda/batch_gradient.cuh"
#include "cuda/partial_sums.cuh"
#include "cuda/summation.cuh"

namespace schuss::cuda {
namespace {

__global__ void add_batch(const float* gradient, size_t size, double* sums, const float* costs, const float* weights,
                          size_t rows, Totals* row_sums) {
  const size_t i = thread_number();
  if (i < size) sums[i] += gradient[i];
  if (i >= rows) return;
  row_sums[i].cost += weights[i] * costs[i];
  row_sums[i].weight += weights[i];
}

/// Enough to fill the GPU, in bounded memory.
size_t rows_in_batch(const Task& task) {
  const Shape shape = shape_of(task);
  size_t floats = 0;
  for (size_t l = 0; l < shape.layers(); ++l) floats += shape.layer(l).inputs + shape.layer(l).width;
  return std::min(std::clamp<size_t>((size_t{32} << 20) / floats / kCutRows, 1, 128) * kCutRows,
                  std::max<size_t>(task.most_rows, 1));
}

class BatchedSummation : public Summation {
 public:
  BatchedSummation(const Task& task, const float* weights, cudaStream_t stream)
      : stream_(stream),
        size_(shape_of(task).dense_size()),
        sums_(1, size_),
        row_sums_(rows_in_batch(task), 2),
        batches_(task, rows_in_batch(task), weights, stream, [this](size_t rows) {
          launch(add_batch, std::max(size_, rows), stream_, batches_.gradient(), size_, sums_.data(), batches_.costs(),
                 batches_.row_weights(), rows, reinterpret_cast<Totals*>(row_sums_.data()));
        }) {}

  void clear() override {
    sums_.clear(stream_);
    row_sums_.clear(stream_);
  }

  void add(const DeviceRows& rows, const float* /*weights*/) override { batches_.add(rows, nullptr, rows.count); }

  void finish(double* gradient, double* totals) override {
    batches_.flush();
    check(cudaMemcpyAsync(gradient, sums_.data(), size_ * sizeof(double), cudaMemcpyDeviceToDevice, stream_));
    row_sums_.add_up(0, 2, totals, stream_);
  }

 private:
  cudaStream_t stream_;
  size_t size_;
  PartialSums sums_;
  PartialSums row_sums_;
  BatchGradient batches_;
};

}  // namespace

std::unique_ptr<Summation> batched_summation(const Task& task, const float* weights, cudaStream_t stream) {
  return std::make_unique<BatchedSummation>(task, weights, stream);
}

}  // namespace schuss::cuda
