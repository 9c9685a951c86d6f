#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "data/schema.h"
#include "features/statistics.h"
#include "kernels/columns.h"

namespace schuss {

/// Bounds to hold a column's values within.
struct Fence {
  float low = -INFINITY;
  float high = INFINITY;

  bool is_open() const { return std::isinf(low) && std::isinf(high); }
};

/// The values that are present in one word of the records, in ascending order.
std::vector<float> sorted_values(kernels::Records records, size_t word);

/// Shuts out a few values that lie `gap` times as far from the median as all the rest, such as a 1e12 among ages.
/// `all` tells of all rows, which `sorted` samples.
Fence wild_fence(std::span<const float> sorted, const Moments& all, double gap);

/// Shuts out the last percent of a heavy tail as well.
Fence tight_fence(std::span<const float> sorted, const Moments& all, Fence wild);

/// The moments of a word of the records, once its values are held within the fence.
Moments fenced_moments(const Layout& layout, kernels::Records records, size_t word, Fence fence);

}  // namespace schuss
