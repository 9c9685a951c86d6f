#include "features/fences.h"

#include <algorithm>

#include "kernels/rows.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

constexpr size_t kFewestValues = 12;

/// One tail of a sorted sample, seen as distances from the median. Position 0 is the most extreme value of all rows.
class Tail {
 public:
  Tail(std::span<const float> sorted, double extreme, bool is_upper)
      : sorted_(sorted), extreme_(extreme), is_upper_(is_upper) {}

  float value(size_t position) const { return sorted_[is_upper_ ? sorted_.size() - position : position - 1]; }
  double distance(size_t position) const {
    return std::abs((position == 0 ? extreme_ : double{value(position)}) - sorted_[sorted_.size() / 2]);
  }

 private:
  std::span<const float> sorted_;
  double extreme_;
  bool is_upper_;
};

}  // namespace

std::vector<float> sorted_values(kernels::Records records, size_t word) {
  std::vector<float> values;
  values.reserve(records.size());
  for (const uint32_t* record : records) {
    if (const auto value = std::bit_cast<float>(record[word]); !std::isnan(value)) values.push_back(value);
  }
  kernels::sort(values);
  return values;
}

Fence wild_fence(std::span<const float> sorted, const Moments& all, double gap) {
  Fence fence;
  if (sorted.size() < kFewestValues) return fence;
  const Tail lower(sorted, all.low, false);
  const Tail upper(sorted, all.high, true);
  const size_t outermost = std::max<size_t>(1, sorted.size() / 20) + 1;
  const auto ties = static_cast<size_t>(std::ranges::equal_range(sorted, sorted[sorted.size() / 2]).size());
  const double bulk = std::max(lower.distance(outermost), upper.distance(outermost));
  for (const auto& [tail, bound] : {std::pair(lower, &fence.low), std::pair(upper, &fence.high)}) {
    for (size_t inside = outermost; inside >= 1; --inside) {
      const double reach = std::max(bulk, tail.distance(inside));
      // In a column of mostly one value, a handful of others cannot tell what is usual.
      const bool is_telling = reach > 0 && sorted.size() - ties >= inside + kFewestValues / 2;
      if (!is_telling || tail.distance(inside - 1) <= gap * reach) continue;
      *bound = tail.value(inside);
      break;
    }
  }
  return fence;
}

Fence tight_fence(std::span<const float> sorted, const Moments& all, Fence wild) {
  constexpr double kHeavy = 3;  // the extreme of even a billion normal values is not this many times the percentile
  if (sorted.size() < kFewestValues) return wild;
  const size_t percentile = std::max<size_t>(1, sorted.size() / 100) + 1;
  const Tail lower(sorted, all.low, false);
  const Tail upper(sorted, all.high, true);
  const double reach = std::max(lower.distance(percentile), upper.distance(percentile));
  if (reach > 0 && lower.distance(0) > kHeavy * reach) wild.low = std::max(wild.low, lower.value(percentile));
  if (reach > 0 && upper.distance(0) > kHeavy * reach) wild.high = std::min(wild.high, upper.value(percentile));
  return wild;
}

Moments fenced_moments(const Layout& layout, kernels::Records records, size_t word, Fence fence) {
  // Each value becomes the label of a record of its own, so that the one summation serves here too.
  std::vector<uint32_t> words(2 * records.size() + 2 * kernels::kLanes);
  std::vector<const uint32_t*> pairs;
  for (const uint32_t* record : records) {
    uint32_t* pair = &words[2 * pairs.size()];
    pair[0] = std::bit_cast<uint32_t>(layout.weight(record));
    pair[1] = std::bit_cast<uint32_t>(std::clamp(std::bit_cast<float>(record[word]), fence.low, fence.high));
    pairs.push_back(pair);
  }
  ColumnStatistics statistics(Layout{.has_weight = true});
  statistics.add(pairs);
  return statistics.label();
}

}  // namespace schuss
