#pragma once

#include <vector>

#include "data/schema.h"
#include "features/statistics.h"

namespace schuss {

/// What is known of the rows before learning starts: sums over all of them, and a sample.
struct Survey {
  ColumnStatistics columns;
  OrderedStatistics ordered;
  std::vector<const uint32_t*> sample;
  bool sample_is_everything = false;

  /// Enough of the sample for a quantile.
  kernels::Records few() const { return kernels::Records(sample).first(std::min(sample.size(), few_rows)); }
  size_t few_rows = 8192;
};

}  // namespace schuss
