#include "optim/penalty.h"

#include <cmath>

#include "kernels/vectors.h"

namespace schuss {

double Penalty::value(const Weights& weights) const {
  double total = 0;
  for_each_stretch(weights.shape, [&](size_t first, size_t end) {
    const std::span<const float> part(weights.values.data() + first, end - first);
    if (l2 > 0) total += l2 / 2 * kernels::dot(part, part);
    for (size_t i = 0; i < part.size() && l1 > 0; ++i) total += l1 * std::abs(part[i]);
  });
  return total;
}

}  // namespace schuss
