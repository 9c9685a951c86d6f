#pragma once

// The mathematics of a linear model in doubles and plain loops, without any of the engine's code.

#include <vector>

#include "kernels/loss.h"
#include "kernels/rows.h"
#include "model/weights.h"
#include "optim/penalty.h"

namespace schuss::test {

/// Of scores, or of weights in the order of Weights::values.
using Doubles = std::vector<double>;

struct Feature {
  size_t index;  ///< Of its first weight.
  double value;
};

std::vector<Feature> features_of(const kernels::Rows& rows, size_t row, const Shape& shape);
bool is_intercept(const Shape& shape, size_t index);
Doubles to_doubles(const Weights& weights);
double largest_difference(const Doubles& first, const Doubles& second);

Doubles reference_scores(const kernels::Rows& rows, size_t row, const Shape& shape, const Doubles& weights);
double reference_loss(const kernels::LossFunction& loss, const Doubles& scores, double label);
/// By central differences of reference_loss().
Doubles reference_slopes(const kernels::LossFunction& loss, Doubles scores, double label);

/// Each row counts by its weight.
struct Totals {
  double weight = 0;
  double loss = 0;
  Doubles gradient;
};
Totals reference_totals(const kernels::LossFunction& loss, const kernels::Rows& rows, const Shape& shape,
                        const Doubles& weights);

/// Mean loss plus penalty.
double reference_objective(const kernels::LossFunction& loss, const kernels::Rows& rows, Penalty penalty,
                           const Weights& weights);
/// The largest entry of the objective's smallest subgradient, which is 0 at the minimum and only there.
double distance_from_optimality(const kernels::LossFunction& loss, const kernels::Rows& rows, Penalty penalty,
                                const Weights& weights);

}  // namespace schuss::test
