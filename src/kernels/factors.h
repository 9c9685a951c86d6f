// Rendle's factorisation machine: a score is the sum of w_i x_i, plus that of <v_i, v_j> x_i x_j over all pairs.
// With S the sum of v_i x_i, the pairs add up to (|S|^2 - the sum of |v_i x_i|^2) / 2, in time linear in the features.

#pragma once

#include "kernels/loss.h"
#include "kernels/rows.h"
#include "kernels/update.h"

namespace schuss::kernels {

/// Writes `score_width` scores for each row, and its S with weights.width floats.
void score_factors(const Rows& rows, Table<const float> weights, const Factors& factors, size_t score_width,
                   float* scores, float* sums);

/// Adds the gradient for these slopes of the scores. `sums` comes from score_factors().
void accumulate_factors(const Rows& rows, Table<const float> weights, const Factors& factors, size_t score_width,
                        const float* slopes, const float* sums, Table<float> gradient);

/// Stochastic descent for one output, as descend() does it for a linear model. `sums` is room for one row's.
void descend_factors(const Updater& updater, const Factors& factors, const LossFunction& loss, const Rows& rows,
                     float* scores, float* sums);

}  // namespace schuss::kernels
