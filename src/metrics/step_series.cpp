#include "metrics/step_series.h"

#include <algorithm>

namespace schuss {

StepSeries::StepSeries(std::span<const TracePoint> points, uint64_t pass_rows)
    : points_(points), pass_rows_(static_cast<double>(pass_rows)), deviation_(late_row_deviation()) {}

Estimate StepSeries::lowest_eighth() const {
  Estimate lowest = stretch(0, (size() + 7) / 8);
  for (size_t i = 1; i < 8; ++i) {
    const Estimate next = stretch(i * size() / 8, ((i + 1) * size() + 7) / 8);
    if (next.value < lowest.value) lowest = next;
  }
  return lowest;
}

Estimate StepSeries::stretch(size_t first, size_t end) const {
  double sum = 0;
  double weight = 0;
  for (const TracePoint& point : points_.subspan(first, end - first)) {
    sum += point.mean_cost * point.weight;
    weight += point.weight;
  }
  return {weight > 0 ? sum / weight : 0, error_of_mean(rows_before(end) - rows_before(first))};
}

/// From the differences of neighbours, in which a slow trend cancels. Means of a and b rows differ with a variance of
/// 1 / a + 1 / b times that of one row.
double StepSeries::late_row_deviation() const {
  const size_t first = std::max<size_t>(size() / 2, 1);
  const size_t end = size();
  double sum = 0;
  for (size_t i = first; i < end; ++i) {
    if (points_[i].weight == 0 || points_[i - 1].weight == 0) continue;
    const double spread = 1 / (rows_before(i + 1) - rows_before(i)) + 1 / (rows_before(i) - rows_before(i - 1));
    sum += std::pow(points_[i].mean_cost - points_[i - 1].mean_cost, 2) / spread;
  }
  return first < end ? std::sqrt(sum / static_cast<double>(end - first)) : 0;
}

/// Whole passes hold the same rows each time, so only the broken ones at both ends add noise: at most as much as half
/// a pass of fresh rows.
double StepSeries::error_of_mean(double rows) const {
  return deviation_ * std::sqrt(pass_rows_ > 0 ? std::min(rows, pass_rows_ / 2) : rows) / rows;
}

}  // namespace schuss
