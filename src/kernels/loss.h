#pragma once

#include <cstddef>

#include "kernels/rows.h"
#include "schuss/options.h"

namespace schuss::kernels {

/// Labels are 0 or 1 for logistic and hinge loss, and the class's number for softmax.
struct LossFunction {
  Loss kind = Loss::kSquared;
  size_t outputs = 1;
  float parameter = 0;     ///< Huber's delta, or the quantile.
  float rounding = 1e-9F;  ///< The width over which the corner of hinge and quantile loss is rounded off.

  size_t width() const { return width_for(outputs); }
};

// `scores` has loss.width() floats a row. All arrays must lie in Buffers.

/// What the next two do, in one go. Either result may be null.
double costs_and_slopes(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs,
                        float* row_slopes);
/// Writes each row's loss and returns their sum, weighted. A score that is not finite gives NaN.
inline double costs(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs) {
  return costs_and_slopes(loss, rows, scores, row_costs, nullptr);
}
/// Writes the derivative of each row's loss by its scores, times the row's weight.
inline void slopes(const LossFunction& loss, const Rows& rows, const float* scores, float* row_slopes) {
  costs_and_slopes(loss, rows, scores, nullptr, row_slopes);
}

}  // namespace schuss::kernels
