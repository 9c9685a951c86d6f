#pragma once

#include <vector>

#include "kernels/loss.h"
#include "kernels/matrix.h"
#include "model/shape.h"

namespace schuss {

/// The activations of a network for some rows, and the slopes of the loss by them. Hidden units are rectified.
///
/// Layer l takes A to Z = A W + b. Going back, D (the slopes by Z) gives the gradient A' D, and the slopes D W' by A.
/// A call works on the rows from `first` on. Calls for different rows, or different gradients, may run side by side.
class NetworkPass {
 public:
  /// Keeps the activations of the rows that it has room for already.
  void make_room(const Shape& shape, size_t rows);

  /// The dense columns come in parts, so that each of a large first layer's weights is used by one thread only.
  size_t parts() const { return 1 + partial_sums_.size(); }
  size_t part_start(size_t part) const { return part < parts() ? part * kPartColumns : layers_[0].inputs; }
  /// Each part must have been multiplied before forward().
  void multiply_part(kernels::Table<const float> weights, const kernels::Rows& rows, size_t first, size_t part);
  void forward(kernels::Table<const float> weights, const kernels::Rows& rows, size_t first);
  /// Those of all rows, with score_width() floats each.
  const float* scores() const { return is_single_ ? single_scores_.data() : activations_.back().data(); }
  void backward(kernels::Table<const float> weights, const kernels::LossFunction& loss, const kernels::Rows& rows,
                size_t first);

  /// The inputs of a layer, without the 1 of a hidden layer's bias, and the slopes by its outputs.
  kernels::Matrix inputs(size_t layer, const kernels::Rows& rows) const;
  kernels::Matrix slopes(size_t layer, size_t rows) const {
    return {slopes_[layer].data(), rows, layers_[layer].width, layers_[layer].width};
  }
  /// The rows of a layer's gradient from `first_input` on, summed over all of `rows`.
  void gradient(size_t layer, size_t first_input, size_t count, const kernels::Rows& rows, kernels::Result result,
                float* sums) const;

  const std::vector<Layer>& layers() const { return layers_; }

 private:
  static constexpr size_t kPartColumns = 384;

  std::vector<Layer> layers_;
  std::vector<Buffer<float>> activations_;  // of each layer's output
  std::vector<Buffer<float>> slopes_;
  std::vector<Buffer<float>> partial_sums_;  // of the first layer, from each part but the first
  bool is_single_ = false;                   // one output, which the last layer pads and a row of scores does not
  Buffer<float> single_scores_;
};

/// The sparse block alone.
inline kernels::Rows sparse_part(kernels::Rows rows) {
  rows.columns = rows.stride = 0;
  return rows;
}

}  // namespace schuss
