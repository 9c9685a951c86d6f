#pragma once

#include <span>

#include "metrics/estimate.h"
#include "schuss/results.h"

namespace schuss {

/// The mean costs between the points of a trace. They cover every row once, whatever the window and the thinning.
class StepSeries {
 public:
  /// Refers to the points, of which there must be some. `pass_rows` is 0 unless rows come round again.
  StepSeries(std::span<const TracePoint> points, uint64_t pass_rows);

  size_t size() const { return points_.size(); }
  uint64_t rows() const { return points_.back().rows; }
  /// From 0 to 3.
  Estimate quarter(size_t index) const { return stretch(index * size() / 4, ((index + 1) * size() + 3) / 4); }
  Estimate lowest_eighth() const;
  /// Of a mean over that many rows, late in the run.
  double error_of_mean(double rows) const;

 private:
  double rows_before(size_t index) const { return index > 0 ? static_cast<double>(points_[index - 1].rows) : 0; }
  Estimate stretch(size_t first, size_t end) const;
  double late_row_deviation() const;

  std::span<const TracePoint> points_;
  double pass_rows_;
  double deviation_;  // of the cost of one row
};

}  // namespace schuss
