#include "online/change_detector.h"

#include <algorithm>
#include <cmath>

namespace schuss {

std::optional<ChangeDetector::Shift> ChangeDetector::add(const Block& block) {
  constexpr uint64_t kFewestBlocks = 4;
  constexpr double kAlarm = 12;
  constexpr double kLargestStep = 4;  // so that an alarm takes four blocks, and no outlier can raise one

  double mean = block.mean;
  if (blocks_ >= kFewestBlocks) {
    const double deviation = std::max(std::sqrt(std::max(variance_, within_)), block.smallest_shift / 2) + 1e-300;
    const double z = std::clamp((block.mean - level_) / deviation, -kLargestStep, kLargestStep);
    if (variance_ > 0) mean = level_ + z * deviation;
    for (const auto& [run, excess] : {std::pair(&rise_, z - 1), std::pair(&fall_, -z - 1)}) {
      if (run->sum <= 0) *run = {.first_row = block.first_row, .level_before = level_};
      run->sum += excess;
      run->total += block.mean;
      ++run->blocks;
      if (run->sum < kAlarm) continue;
      const Shift shift{run->first_row, run->level_before, run->total / run->blocks};
      *this = {};
      return shift;
    }
    if (std::max(rise_.sum, fall_.sum) > 2) return std::nullopt;  // the level must not follow what may be a shift
  }
  const double pace = std::max(1 / static_cast<double>(++blocks_), 1.0 / 64);
  if (blocks_ > 1) variance_ += 2 * pace * ((mean - last_) * (mean - last_) / 2 - variance_);
  level_ += pace * (mean - level_);
  within_ += pace * (block.variance - within_);
  last_ = mean;
  return std::nullopt;
}

}  // namespace schuss
