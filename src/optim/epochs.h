#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace schuss {

// An epoch is the rows between two visits to all weights, which average them.

/// Epochs grow with the run, and faster where a visit is dear.
inline uint64_t end_of_epoch(uint64_t start, uint64_t fewest_rows, bool is_dear) {
  return start + std::max(fewest_rows, is_dear ? start / 24 : start / 1024);
}

/// The share in the average of the weights after `rows`. Those at row t count in proportion to t^2, so that the poor
/// early ones fade.
inline float share_of_epoch(uint64_t start, uint64_t rows) {
  return static_cast<float>(1 - std::pow(static_cast<double>(start) / static_cast<double>(rows), 3));
}

}  // namespace schuss
