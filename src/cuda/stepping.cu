#include "cuda/stepping.cuh"

#include "cuda/one_lane.cuh"
#include "kernels/update-inl.h"

namespace schuss::cuda {
namespace {

using kernels::one_lane::Cell;
using kernels::one_lane::OneFloat;

constexpr size_t kMostPlanes = 4;

struct StepArrays {
  size_t size;
  float* cells;
  float* average;
  const float* penalised;
  const float* gradient;
  size_t rows;
  const float* batch_costs;
  const float* batch_weights;
  float* costs;
  float* row_weights;
};

/// Every weight pays its penalty at once, so each step ends an epoch of the clock.
template <class Rule>
__global__ void update(Rule before, Rule after, bool is_lazy, float rate, StepFactors factors, StepArrays arrays) {
  const size_t i = thread_number();
  if (i < arrays.rows) {
    arrays.costs[i] = arrays.batch_costs[i];
    arrays.row_weights[i] = arrays.batch_weights[i];
  }
  if (i >= arrays.size) return;
  const Cell<OneFloat> cell{arrays.cells + i, arrays.size};
  before.step(cell, arrays.gradient[i] * factors.scale, rate, arrays.penalised[i]);
  if (is_lazy) {
    after.catch_up(cell, arrays.penalised[i]);
    if constexpr (requires { Rule::kTimePlane; }) cell.set(Rule::kTimePlane, 0);
  }
  if (factors.average_share > 0) arrays.average[i] += factors.average_share * (cell[0] - arrays.average[i]);
}

template <class T>
void copy(T* to, const T* from, size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream));
}

}  // namespace

Stepping::Stepping(const Task& task, cudaStream_t stream)
    : stream_(stream),
      size_(shape_of(task).dense_size()),
      cells_(device_array<float>(kMostPlanes * size_)),
      average_(device_array<float>(size_)),
      penalised_(device_array<float>(size_)),
      batches_(task, task.batch_rows, cells_.get(), stream, [this](size_t rows) { step(rows); }) {}

void Stepping::begin(const Steps& steps) {
  steps_ = steps;
  learned_ = 0;
  if (capacity_ == 0) copy(penalised_.get(), steps.updater.penalised, size_, stream_);
  if (steps.rows >= capacity_) {
    capacity_ = steps.rows + steps.rows / 8 + 1;
    order_ = device_array<uint32_t>(capacity_);
    costs_ = device_array<float>(capacity_);
    row_weights_ = device_array<float>(capacity_);
  }
  copy<float>(cells_.get(), steps.updater.table.dense, steps.updater.table.planes * size_, stream_);
  copy<float>(average_.get(), steps.average, size_, stream_);
}

void Stepping::add(const DeviceRows& rows, const uint32_t* order) {
  copy(order_.get(), order, steps_.rows, stream_);
  batches_.add(rows, order_.get(), steps_.rows);
}

void Stepping::step(size_t rows) {
  if (learned_ + rows > steps_.rows) throw std::logic_error("more rows were sent than announced");
  const StepArrays arrays{
      size_, cells_.get(),     average_.get(),         penalised_.get(),        batches_.gradient(),
      rows,  batches_.costs(), batches_.row_weights(), costs_.get() + learned_, row_weights_.get() + learned_};
  learned_ += rows;
  const StepFactors factors = steps_.count_step(steps_.context, rows);
  kernels::one_lane::with_rule(steps_.updater, [&]<class Rule>(const Rule& before) {
    Rule after = before;
    after.tick();
    launch(update<Rule>, std::max(size_, rows), stream_, before, after, before.lazy(), before.rate(), factors, arrays);
    *steps_.updater.clock = after.clock();
    steps_.updater.clock->epoch = after.clock().time;
  });
}

void Stepping::finish() {
  batches_.flush();
  copy<float>(steps_.updater.table.dense, cells_.get(), steps_.updater.table.planes * size_, stream_);
  copy<float>(steps_.average, average_.get(), size_, stream_);
  copy<float>(steps_.costs, costs_.get(), learned_, stream_);
  copy<float>(steps_.row_weights, row_weights_.get(), learned_, stream_);
  check(cudaStreamSynchronize(stream_));
}

}  // namespace schuss::cuda
