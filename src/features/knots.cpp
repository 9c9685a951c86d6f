#include "features/knots.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/archive.h"
#include "base/input_limits.h"

namespace schuss {

void Knots::add(Curve curve, std::span<const float> sorted) {
  for (size_t i = 0; i + 1 < curve.points.size(); ++i) {
    const double start = curve.points[i];
    const double end = curve.points[i + 1];
    const auto first_above = std::ranges::lower_bound(sorted, curve.points[i + 1]);
    auto sum = static_cast<double>(sorted.end() - first_above);
    for (const float value : std::span(std::ranges::lower_bound(sorted, curve.points[i]), first_above))
      sum += (value - start) / (end - start);
    means_.push_back(static_cast<float>(sum / static_cast<double>(sorted.size())));
  }
  index(curves_.emplace_back(std::move(curve)));
}

void Knots::index(const Curve& curve) {
  groups_.push_back({curve.number, static_cast<uint32_t>(curve.points.size() - 1)});
  for (size_t i = 0; i + 1 < curve.points.size(); ++i) {
    starts_.push_back(curve.points[i]);
    steepness_.push_back(1 / (curve.points[i + 1] - curve.points[i]));
  }
}

void Knots::restore() {
  groups_.clear();
  starts_ = steepness_ = {};
  for (const Curve& curve : curves_) {
    expect_well_formed(curve.points.size() >= 2 && curve.points.size() <= kMostKnots + 2);
    index(curve);
  }
  for (const float steepness : steepness_) expect_well_formed(steepness > 0 && std::isfinite(steepness));
  for (const float mean : means_) expect_well_formed(mean >= 0 && mean <= 1);
  expect_well_formed(starts_.size() == means_.size());
}

kernels::Ramps Knots::ramps(size_t first_word, size_t first_column) const {
  return {first_word, first_column, groups_, starts_.data(), steepness_.data(), means_.data()};
}

std::vector<float> points_at_quantiles(std::span<const float> sorted, Fence ends, size_t knots) {
  constexpr float kNarrowest = 1e-30F;  // its inverse is still a float
  std::vector<float> values;
  std::vector<double> counts;
  for (const float value : sorted) {
    if (values.empty() || value > values.back()) {
      values.push_back(value);
      counts.push_back(0);
    }
    ++counts.back();
  }
  // The share s for which the counts, each capped at s, make up knots + 1 shares.
  std::vector<double> falling = counts;
  std::ranges::sort(falling, std::greater());
  auto rest = static_cast<double>(sorted.size());
  size_t shares = knots + 1;
  for (size_t i = 0; i < falling.size() && shares > 1 && falling[i] * static_cast<double>(shares) > rest; ++i, --shares)
    rest -= falling[i];
  const double share = rest / static_cast<double>(shares);

  std::vector<float> points = {ends.low};
  double below = 0;
  size_t passed = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    below += std::min(counts[i], share);
    const bool ends_share = passed < knots && below >= static_cast<double>(passed + 1) * share * (1 - 1e-9);
    passed += ends_share ? 1 : 0;
    const bool is_inside = values[i] - points.back() > kNarrowest && ends.high - values[i] > kNarrowest;
    if (is_inside && points.size() <= knots && (ends_share || values.size() <= knots + 2)) points.push_back(values[i]);
  }
  if (ends.high - ends.low > kNarrowest) points.push_back(ends.high);
  return points;
}

}  // namespace schuss
