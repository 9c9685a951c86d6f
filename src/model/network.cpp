#include "model/network.h"

#include <algorithm>
#include <array>

#include "kernels/linear.h"

namespace schuss {

using kernels::Matrix;
using kernels::Result;

void NetworkPass::make_room(const Shape& shape, size_t rows) {
  layers_.resize(shape.layers());
  activations_.resize(layers_.size());
  slopes_.resize(layers_.size());
  for (size_t l = 0; l < layers_.size(); ++l) {
    layers_[l] = shape.layer(l);
    activations_[l].resize(std::max(activations_[l].size(), rows * layers_[l].width));
    slopes_[l].resize(activations_[l].size());
  }
  is_single_ = shape.score_width() == 1;
  if (is_single_) single_scores_.resize(std::max(single_scores_.size(), rows));
}

void NetworkPass::forward(kernels::Table<const float> weights, const kernels::Rows& rows, size_t first) {
  Matrix input{rows.dense, rows.count, rows.columns, rows.stride};
  for (size_t l = 0; l < layers_.size(); ++l) {
    const Layer& layer = layers_[l];
    float* output = activations_[l].data() + first * layer.width;
    if (l > 0) {
      for (size_t r = 0; r < rows.count; ++r)
        std::copy_n(weights.dense + layer.bias(), layer.width, output + r * layer.width);
    } else if (rows.starts != nullptr) {
      kernels::score(sparse_part(rows), weights, output);
    }
    kernels::multiply(input, {weights.dense + layer.offset, input.columns, layer.width, layer.width},
                      l > 0 || rows.starts != nullptr ? Result::kIsAdded : Result::kReplaces, output);
    if (l + 1 < layers_.size()) kernels::rectify(output, rows.count * layer.width);
    input = {output, rows.count, layer.width, layer.width};
  }
  for (size_t r = 0; r < rows.count && is_single_; ++r)
    single_scores_[first + r] = input.values[r * input.row_step] + (rows.offsets != nullptr ? rows.offsets[r] : 0);
}

void NetworkPass::backward(kernels::Table<const float> weights, const kernels::LossFunction& loss,
                           const kernels::Rows& rows, size_t first) {
  const size_t last_width = layers_.back().width;
  const float* outputs = activations_.back().data() + first * last_width;
  float* slopes = slopes_.back().data() + first * last_width;
  if (is_single_) {
    // The loss reads whole vectors, which must not reach into rows that another thread is scoring.
    std::fill_n(slopes, rows.count * last_width, 0.0F);
    for (size_t r = 0; r < rows.count; r += kernels::kLanes) {
      const kernels::Rows few = rows.slice(r, std::min(kernels::kLanes, rows.count - r));
      std::array<float, kernels::kLanes> scores{};
      std::array<float, kernels::kLanes> of_few{};
      std::copy_n(&single_scores_[first + r], few.count, scores.begin());
      kernels::slopes(loss, few, scores.data(), of_few.data());
      for (size_t i = 0; i < few.count; ++i) slopes[(r + i) * last_width] = of_few[i];
    }
  } else {
    kernels::slopes(loss, rows, outputs, slopes);
  }

  for (size_t l = layers_.size() - 1; l > 0; --l) {
    const Layer& layer = layers_[l];
    const size_t below = layer.inputs - 1;
    float* lower_slopes = slopes_[l - 1].data() + first * below;
    kernels::multiply({slopes, rows.count, layer.width, layer.width},
                      Matrix{weights.dense + layer.offset, below, layer.width, layer.width}.transposed(),
                      Result::kReplaces, lower_slopes);
    kernels::pass_active(activations_[l - 1].data() + first * below, lower_slopes, rows.count * below);
    slopes = lower_slopes;
  }
}

void NetworkPass::gradient(size_t layer, size_t first_input, size_t inputs, const kernels::Rows& rows, Result result,
                           float* sums) const {
  const size_t width = layers_[layer].width;
  const Matrix slopes{slopes_[layer].data(), rows.count, width, width};
  const Matrix input = layer == 0 ? Matrix{rows.dense, rows.count, rows.columns, rows.stride}
                                  : Matrix{activations_[layer - 1].data(), rows.count, layers_[layer].inputs - 1,
                                           layers_[layer].inputs - 1};
  // The dense block has its column of ones, and a hidden layer has none.
  const size_t stored = std::min(inputs, input.columns - first_input);
  if (stored > 0)
    kernels::multiply(Matrix{input.values + first_input, rows.count, stored, input.row_step}.transposed(), slopes,
                      result, sums);
  if (stored == inputs) return;
  float* of_bias = sums + stored * width;
  if (result == Result::kReplaces) std::fill_n(of_bias, width, 0.0F);
  kernels::add_rows(slopes.values, rows.count, width, of_bias);
}

}  // namespace schuss
