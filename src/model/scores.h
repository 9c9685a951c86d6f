#pragma once

#include "kernels/loss.h"
#include "kernels/rows.h"
#include "model/network.h"
#include "model/weights.h"

namespace schuss {

/// The forward and backward pass of any model, with one thread's scratch.
class ModelPass {
 public:
  ModelPass() = default;
  /// For a caller whose tiles are always the same. The sums of a linear model's many classes may then depend on them.
  static ModelPass on_fixed_tiles();

  /// The most rows for one call, so that what the backward pass needs is still in the cache.
  size_t tile_rows(const Shape& shape) const;

  /// Writes shape.score_width() floats for each row. `scores` must lie in a Buffer.
  void forward(const Shape& shape, kernels::Table<const float> weights, const kernels::Rows& rows, float* scores);
  /// Adds the weighted gradient of the loss, for the rows that forward() has just scored. With room for `row_costs`, it
  /// also returns their weighted sum.
  double backward(const Shape& shape, kernels::Table<const float> weights, const kernels::LossFunction& loss,
                  const kernels::Rows& rows, const float* scores, kernels::Table<float> gradient,
                  float* row_costs = nullptr);

 private:
  bool multiplies_matrices(const Shape& shape) const {
    return has_fixed_tiles_ && shape.is_linear() && shape.width >= 16 && shape.columns >= 16;
  }

  bool has_fixed_tiles_ = false;
  Buffer<float> slopes_;
  Buffer<float> factor_sums_;
  NetworkPass network_;
};

/// The forward pass for any number of rows.
void score(const Shape& shape, kernels::Table<const float> weights, const kernels::Rows& rows, float* scores);
inline void score(const Weights& weights, const kernels::Rows& rows, float* scores) {
  score(weights.shape, weights.view(), rows, scores);
}

}  // namespace schuss
