#pragma once

#include "kernels/rows.h"

namespace schuss::kernels {

/// scores = X W + offsets, with `weights.width` floats a row.
void score(const Rows& rows, Table<const float> weights, float* scores);

/// Adds the part of that which comes from the sparse block.
void add_sparse_scores(const Rows& rows, Table<const float> weights, float* scores);

/// gradient += X' slopes, the transpose of score().
void accumulate(const Rows& rows, const float* slopes, Table<float> gradient);

}  // namespace schuss::kernels
