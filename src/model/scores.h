#pragma once

#include "kernels/rows.h"
#include "model/weights.h"

namespace schuss {

/// Writes weights.shape.score_width() floats for each row, whatever the model. `scores` must lie in a Buffer.
void score(const Weights& weights, const kernels::Rows& rows, float* scores);

}  // namespace schuss
