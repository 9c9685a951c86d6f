#include "model/network.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/linear.h"
#include "kernels/vectors.h"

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
  partial_sums_.resize(std::max<size_t>((shape.columns + kPartColumns / 2) / kPartColumns, 1) - 1);
  for (Buffer<float>& sums : partial_sums_) sums.resize(activations_[0].size());
  is_single_ = shape.score_width() == 1;
  if (is_single_) single_scores_.resize(std::max(single_scores_.size(), rows));
}

void NetworkPass::multiply_part(kernels::Table<const float> weights, const kernels::Rows& rows, size_t first,
                                size_t part) {
  const size_t width = layers_[0].width;
  const size_t start = part_start(part);
  const size_t columns = part_start(part + 1) - start;
  kernels::multiply({rows.dense + start, rows.count, columns, rows.stride},
                    {weights.dense + start * width, columns, width, width}, Result::kReplaces,
                    (part == 0 ? activations_[0] : partial_sums_[part - 1]).data() + first * width);
}

void NetworkPass::forward(kernels::Table<const float> weights, const kernels::Rows& rows, size_t first) {
  float* output = activations_[0].data() + first * layers_[0].width;
  const size_t floats = rows.count * layers_[0].width;
  for (const Buffer<float>& sums : partial_sums_)
    kernels::add_scaled(1, {sums.data() + first * layers_[0].width, floats}, {output, floats});
  kernels::add_sparse_scores(rows, weights, output);
  for (size_t l = 1; l < layers_.size(); ++l) {
    const Layer& layer = layers_[l];
    const size_t below = layer.inputs - 1;
    kernels::rectify(output, rows.count * below);
    const Matrix input{std::exchange(output, activations_[l].data() + first * layer.width), rows.count, below, below};
    for (size_t r = 0; r < rows.count; ++r)
      std::copy_n(weights.dense + layer.bias(), layer.width, output + r * layer.width);
    kernels::multiply(input, {weights.dense + layer.offset, below, layer.width, layer.width}, Result::kIsAdded, output);
  }
  for (size_t r = 0; r < rows.count && is_single_; ++r)
    single_scores_[first + r] = output[r * layers_.back().width] + (rows.offsets != nullptr ? rows.offsets[r] : 0);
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

Matrix NetworkPass::inputs(size_t layer, const kernels::Rows& rows) const {
  if (layer == 0) return {rows.dense, rows.count, rows.columns, rows.stride};
  return {activations_[layer - 1].data(), rows.count, layers_[layer - 1].width, layers_[layer - 1].width};
}

void NetworkPass::gradient(size_t layer, size_t first_input, size_t count, const kernels::Rows& rows, Result result,
                           float* sums) const {
  const Matrix input = inputs(layer, rows);
  const Matrix slope = slopes(layer, rows.count);
  const size_t stored = std::min(count, input.columns - first_input);
  if (stored > 0) kernels::multiply(input.strip(first_input, stored).transposed(), slope, result, sums);
  if (stored == count) return;
  float* of_bias = sums + stored * slope.columns;
  if (result == Result::kReplaces) std::fill_n(of_bias, slope.columns, 0.0F);
  kernels::add_rows(slope.values, rows.count, slope.columns, of_bias);
}

}  // namespace schuss
