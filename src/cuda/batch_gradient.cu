#include "cuda/batch_gradient.cuh"

#include "cuda/one_lane.cuh"
#include "cuda/summation.cuh"

namespace schuss::cuda {
namespace {

using kernels::Matrix;

struct Gathered {
  float* values;
  size_t stride;
  float* labels;
  float* weights;
};

/// One thread for each four floats.
__global__ void gather(DeviceRows rows, const uint32_t* order, size_t count, Gathered to) {
  const size_t row = thread_number() / (to.stride / 4);
  const size_t column = thread_number() % (to.stride / 4) * 4;
  if (row >= count) return;
  const size_t source = order != nullptr ? order[row] : row;
  float4 four =
      column < rows.stride ? *reinterpret_cast<const float4*>(rows.values + source * rows.stride + column) : float4{};
  const size_t one = rows.columns - column;
  four = {one == 0 ? 1 : four.x, one == 1 ? 1 : four.y, one == 2 ? 1 : four.z, one == 3 ? 1 : four.w};
  *reinterpret_cast<float4*>(to.values + row * to.stride + column) = four;
  if (column > 0) return;
  to.labels[row] = rows.labels[source];
  to.weights[row] = rows.weight(source);
}

/// Also writes the ones and the padding after the units.
__global__ void rectify(float* units, size_t rows, uint32_t width, uint32_t stride) {
  const size_t i = thread_number();
  if (i >= rows * stride) return;
  const uint32_t column = i % stride;
  units[i] = column >= width ? (column == width ? 1 : 0) : units[i] < 0 ? 0 : units[i];
}

__global__ void pass_active(const float* units, uint32_t stride, float* slopes, size_t rows, uint32_t width) {
  const size_t i = thread_number();
  if (i < rows * width && !(units[i / width * stride + i % width] > 0)) slopes[i] = 0;
}

__global__ void scores_to_slopes(kernels::LossFunction loss, float* scores, size_t rows, size_t width,
                                 const float* labels, const float* weights, float* costs) {
  const size_t row = thread_number();
  if (row < rows) costs[row] = apply_loss(loss, scores + row * width, 1, labels[row], weights[row]);
}

}  // namespace

Shape shape_of(const Task& task) {
  Shape shape{.columns = task.columns + 1, .kind = task.hidden_layers > 0 ? ModelKind::kMlp : ModelKind::kLinear};
  shape.hidden.assign(task.hidden, task.hidden + task.hidden_layers);
  return shape.with_outputs(task.outputs);
}

BatchGradient::BatchGradient(const Task& task, size_t batch_rows, const float* weights, cudaStream_t stream,
                             std::function<void(size_t)> use)
    : loss_(loss_of(task)),
      batch_rows_(batch_rows),
      weights_(weights),
      stream_(stream),
      use_(std::move(use)),
      blas_(stream),
      labels_(device_array<float>(batch_rows)),
      row_weights_(device_array<float>(batch_rows)),
      costs_(device_array<float>(batch_rows)),
      gradient_(device_array<float>(shape_of(task).dense_size())) {
  const Shape shape = shape_of(task);
  for (size_t l = 0; l < shape.layers(); ++l) {
    Layer& layer = layers_.emplace_back(shape.layer(l));
    layer.inputs = round_up(layer.inputs, kernels::kLanes);
    inputs_.push_back(device_array<float>(batch_rows * layer.inputs));
    slopes_.push_back(device_array<float>(batch_rows * layer.width));
  }
}

void BatchGradient::add(const DeviceRows& rows, const uint32_t* order, size_t count) {
  const size_t stride = layers_[0].inputs;
  for (size_t done = 0; done < count;) {
    const size_t taken = std::min(count - done, batch_rows_ - filled_);
    launch(
        gather, taken * stride / 4, stream_, order != nullptr ? rows : rows.slice(done, taken),
        order != nullptr ? order + done : nullptr, taken,
        Gathered{inputs_[0].get() + filled_ * stride, stride, labels_.get() + filled_, row_weights_.get() + filled_});
    done += taken;
    if ((filled_ += taken) == batch_rows_) flush();
  }
}

void BatchGradient::flush() {
  const size_t rows = std::exchange(filled_, 0);
  if (rows == 0) return;
  // cuBLAS loads its kernels at their first use, which should not fall within a capture.
  if (rows < batch_rows_ || !std::exchange(is_warm_, true)) {
    queue_products(rows);
  } else {
    if (!graph_) graph_ = capture(stream_, [&] { queue_products(rows); });
    check(cudaGraphLaunch(graph_.get(), stream_));
  }
  use_(rows);
}

void BatchGradient::queue_products(size_t rows) const {
  const size_t last = layers_.size() - 1;
  const auto inputs = [&](size_t l) { return Matrix{inputs_[l].get(), rows, layers_[l].inputs, layers_[l].inputs}; };
  const auto weights = [&](size_t l, size_t count) {
    return Matrix{weights_ + layers_[l].offset, count, layers_[l].width, layers_[l].width};
  };
  for (size_t l = 0; l < last; ++l) {
    const size_t stride = layers_[l + 1].inputs;
    blas_.multiply(inputs(l), weights(l, layers_[l].inputs), inputs_[l + 1].get(), stride);
    launch(rectify, rows * stride, stream_, inputs_[l + 1].get(), rows, layers_[l].width, stride);
  }
  blas_.multiply(inputs(last), weights(last, layers_[last].inputs), slopes_[last].get(), layers_[last].width);
  launch(scores_to_slopes, rows, stream_, loss_, slopes_[last].get(), rows, layers_[last].width, labels_.get(),
         row_weights_.get(), costs_.get());

  for (size_t l = last;; --l) {
    const Matrix slopes{slopes_[l].get(), rows, layers_[l].width, layers_[l].width};
    blas_.multiply(inputs(l).transposed(), slopes, gradient_.get() + layers_[l].offset, layers_[l].width);
    if (l == 0) break;
    const size_t below = layers_[l - 1].width;
    blas_.multiply(slopes, weights(l, below).transposed(), slopes_[l - 1].get(), below);
    launch(pass_active, rows * below, stream_, inputs_[l].get(), layers_[l].inputs, slopes_[l - 1].get(), rows, below);
  }
}

}  // namespace schuss::cuda
