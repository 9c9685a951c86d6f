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

  void forward(kernels::Table<const float> weights, const kernels::Rows& rows, size_t first);
  /// Those of all rows, with score_width() floats each.
  const float* scores() const { return is_single_ ? single_scores_.data() : activations_.back().data(); }
  void backward(kernels::Table<const float> weights, const kernels::LossFunction& loss, const kernels::Rows& rows,
                size_t first);

  /// The rows of a layer's gradient from `first_input` on, summed over all of `rows`.
  void gradient(size_t layer, size_t first_input, size_t inputs, const kernels::Rows& rows, kernels::Result result,
                float* sums) const;
  /// The slopes by the first layer, of which a slot's gradient is a weighted sum.
  const float* first_slopes() const { return slopes_.front().data(); }

  const std::vector<Layer>& layers() const { return layers_; }

 private:
  std::vector<Layer> layers_;
  std::vector<Buffer<float>> activations_;  // of each layer's output
  std::vector<Buffer<float>> slopes_;
  bool is_single_ = false;  // one output, which the last layer pads and a row of scores does not
  Buffer<float> single_scores_;
};

/// The sparse block alone.
inline kernels::Rows sparse_part(kernels::Rows rows) {
  rows.columns = rows.stride = 0;
  return rows;
}

}  // namespace schuss
