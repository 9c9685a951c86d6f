// The three models by their definitions, in doubles.

#pragma once

#include "reference.h"

namespace schuss::test {

/// The positions that are neither padding nor the factors of the intercept.
std::vector<size_t> weights_in_use(const Shape& shape);

Doubles model_scores(const Shape& shape, const Doubles& weights, const kernels::Rows& rows, size_t row);
/// The weighted sum over the rows.
double model_loss(const kernels::LossFunction& loss, const Shape& shape, const Doubles& weights,
                  const kernels::Rows& rows);

}  // namespace schuss::test
