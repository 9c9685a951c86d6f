#include "model/scores.h"

#include <algorithm>

#include "kernels/factors.h"
#include "kernels/linear.h"

namespace schuss {

ModelPass ModelPass::on_fixed_tiles() {
  ModelPass pass;
  pass.has_fixed_tiles_ = true;
  return pass;
}

size_t ModelPass::tile_rows(const Shape& shape) const {
  // BLIS multiplies without first packing its operands while one of the sizes is at most 200.
  if (shape.kind == ModelKind::kMlp || multiplies_matrices(shape)) return 192;
  if (shape.kind == ModelKind::kFm) return 32;
  return std::clamp<size_t>(4096 / round_up(shape.columns, kernels::kLanes) / 8 * 8, 8, 256);
}

void ModelPass::forward(const Shape& shape, kernels::Table<const float> weights, const kernels::Rows& rows,
                        float* scores) {
  if (shape.kind == ModelKind::kFm) {
    kernels::score_factors(rows, weights, shape.factors(), shape.score_width(), scores,
                           scratch(factor_sums_, rows.count * shape.width));
  } else if (shape.kind == ModelKind::kMlp) {
    network_.make_room(shape, rows.count);
    for (size_t part = 0; part < network_.parts(); ++part) network_.multiply_part(weights, rows, 0, part);
    network_.forward(weights, rows, 0);
    std::copy_n(network_.scores(), rows.count * shape.score_width(), scores);
  } else if (multiplies_matrices(shape)) {
    kernels::multiply({rows.dense, rows.count, rows.columns, rows.stride},
                      {weights.dense, rows.columns, shape.width, shape.width}, kernels::Result::kReplaces, scores);
    kernels::add_sparse_scores(rows, weights, scores);
  } else {
    kernels::score(rows, weights, scores);
  }
}

double ModelPass::backward(const Shape& shape, kernels::Table<const float> weights, const kernels::LossFunction& loss,
                           const kernels::Rows& rows, const float* scores, kernels::Table<float> gradient,
                           float* row_costs) {
  if (shape.kind == ModelKind::kMlp) {
    network_.backward(weights, loss, rows, 0);
    for (size_t l = 0; const Layer& layer : network_.layers())
      network_.gradient(l++, 0, layer.inputs, rows, kernels::Result::kIsAdded, gradient.dense + layer.offset);
    if (rows.starts != nullptr) kernels::accumulate(sparse_part(rows), network_.slopes(0, rows.count).values, gradient);
    return kernels::costs_and_slopes(loss, rows, scores, row_costs, nullptr);
  }
  const double cost =
      kernels::costs_and_slopes(loss, rows, scores, row_costs, scratch(slopes_, rows.count * shape.score_width()));
  if (shape.kind == ModelKind::kFm) {
    kernels::accumulate_factors(rows, weights, shape.factors(), shape.score_width(), slopes_.data(),
                                factor_sums_.data(), gradient);
  } else if (multiplies_matrices(shape)) {
    kernels::multiply(kernels::Matrix{rows.dense, rows.count, rows.columns, rows.stride}.transposed(),
                      {slopes_.data(), rows.count, shape.width, shape.width}, kernels::Result::kIsAdded,
                      gradient.dense);
    kernels::accumulate(sparse_part(rows), slopes_.data(), gradient);
  } else {
    kernels::accumulate(rows, slopes_.data(), gradient);
  }
  return cost;
}

void score(const Shape& shape, kernels::Table<const float> weights, const kernels::Rows& rows, float* scores) {
  if (shape.is_linear()) return kernels::score(rows, weights, scores);
  ModelPass pass;
  const size_t tile = pass.tile_rows(shape);
  for (size_t first = 0; first < rows.count; first += tile)
    pass.forward(shape, weights, rows.slice(first, std::min(tile, rows.count - first)),
                 scores + first * shape.score_width());
}

}  // namespace schuss
