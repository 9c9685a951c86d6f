#include "model/scores.h"

#include "kernels/linear.h"

namespace schuss {

void score(const Weights& weights, const kernels::Rows& rows, float* scores) {
  kernels::score(rows, weights.view(), scores);
}

}  // namespace schuss
