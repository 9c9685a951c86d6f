#pragma once

#include <span>

#include "kernels/side_by_side.h"
#include "optim/descent.h"

namespace schuss {

struct LaneSetting {
  double rate = 0;
  double l2 = 0;
};

/// Up to kLanes stochastic descents that share each row. Each goes as a Descent with its rate and penalty would, up
/// to rounding.
class SideBySideDescent {
 public:
  /// `settings` are those of a linear model of one output, by single rows and the adaptive rule, with averaging.
  SideBySideDescent(const DescentSettings& settings, std::span<const LaneSetting> lanes, const Shape& shape,
                    size_t averaged_slots, float intercept);
  SideBySideDescent(const SideBySideDescent&) = delete;
  SideBySideDescent& operator=(const SideBySideDescent&) = delete;

  void learn(const kernels::Rows& rows);
  /// kLanes scores for each row, by what Descent::result() would give.
  void score(const kernels::Rows& rows, float* scores) const;

 private:
  DescentSettings settings_;
  bool has_slots_;
  Buffer<float> state_;
  Buffer<float> means_;
  Buffer<float> room_;
  kernels::SideBySide models_;
  uint64_t epoch_start_ = 0;
};

}  // namespace schuss
