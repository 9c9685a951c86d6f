// A factorisation machine (Rendle) with left and right factors p and q: a score is the sum of w_i x_i, plus that of
// <p_i, q_j> x_i x_j over all i and j that differ. With P and Q the sums of p_i x_i and q_i x_i, the pairs add up to
// <P, Q> less the sum of <p_i, q_i> x_i^2, in linear time.
//
// With one set of factors, a user's columns could not interact with an item's without also interacting with each other.

#pragma once

#include "kernels/loss.h"
#include "kernels/rows.h"
#include "kernels/update.h"

namespace schuss::kernels {

inline constexpr size_t kFactorFields = 64;

/// Writes `score_width` scores for each row, and its P and Q with weights.width floats.
void score_factors(const Rows& rows, Table<const float> weights, const Factors& factors, size_t score_width,
                   float* scores, float* sums);

/// Adds the gradient for these slopes of the scores. `sums` comes from score_factors().
void accumulate_factors(const Rows& rows, Table<const float> weights, const Factors& factors, size_t score_width,
                        const float* slopes, const float* sums, Table<float> gradient);

/// Stochastic descent for one output, as descend() does it for a linear model. `sums` is room for one row's.
///
/// Many columns interact with nothing, and most use few factors, whose other steps are only noise. So the adaptive rule
/// without a penalty keeps the mean square of each factor for each place in a row, and scales its rate by three times
/// the root of its share of the largest, held between 0.15 and 1.5. `fields` has 2 * kFactorFields blocks for that, at
/// first 0.
void descend_factors(const Updater& updater, const Factors& factors, const LossFunction& loss, const Rows& rows,
                     float* scores, float* sums, float* fields);

}  // namespace schuss::kernels
