#include "metrics/cost_monitor.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

constexpr size_t kMostPoints = 2000;

/// Returns whether it had to. The number of points must then be even.
bool thin(std::vector<TracePoint>& points) {
  if (points.size() < kMostPoints) return false;
  for (size_t i = 0; i < points.size() / 2; ++i) {
    const TracePoint dropped = points[2 * i];
    TracePoint& kept = points[i] = points[2 * i + 1];
    kept.weight += dropped.weight;
    if (kept.weight > 0) kept.mean_cost += (dropped.mean_cost - kept.mean_cost) * dropped.weight / kept.weight;
  }
  points.resize(points.size() / 2);
  return true;
}

/// The clock is read once for many rows, before they are learned. This gives each point its share of the time until
/// the next reading.
void spread_seconds(std::vector<TracePoint>& points, double now) {
  for (size_t first = 0, end = 0; first < points.size(); first = end) {
    const double start = points[first].seconds;
    while (end < points.size() && points[end].seconds == start) ++end;
    const double length = (end < points.size() ? points[end].seconds : now) - start;
    for (size_t i = first; i < end; ++i)
      points[i].seconds += length * static_cast<double>(i - first) / static_cast<double>(end - first);
  }
}

}  // namespace

CostMonitor::CostMonitor(uint64_t window, uint64_t step_rows, uint64_t pass_rows)
    : pass_rows_(pass_rows), stride_(window) {
  trace_.window = window;
  // A short run gets up to eight points a window. Doubling the stride leads back to exactly one.
  for (int halvings = 0; halvings < 3 && stride_ % (2 * step_rows) == 0; ++halvings) stride_ /= 2;
}

void CostMonitor::add_rows(std::span<const float> costs, const float* weights, double unit, double seconds) {
  if (unit != unit_) {
    for (float& cost : ring_) cost = static_cast<float>(cost * unit_ / unit);
    unit_ = unit;
  }
  while (!costs.empty()) {
    const size_t count = std::min<uint64_t>(costs.size(), stride_ - step_rows_ % stride_);
    add_stretch(costs.first(count), weights);
    costs = costs.subspan(count);
    if (weights != nullptr) weights += count;
    add_point_if_due(seconds);
  }
}

void CostMonitor::add_sum(uint64_t rows, double cost, double weight, double unit, double seconds) {
  unit_ = unit;
  const double mean = Sum{cost, weight}.mean();
  for (uint64_t left = rows; left > 0;) {
    const uint64_t count = std::min(left, stride_ - step_rows_ % stride_);
    const double share = weight * static_cast<double>(count) / static_cast<double>(rows);
    add_to_means({unit * mean * share, share});
    ring_.resize(std::min(trace_.window, step_rows_ + count));
    const size_t at = step_rows_ % trace_.window;
    const size_t before_end = std::min<uint64_t>(count, ring_.size() - at);
    std::fill_n(&ring_[at], before_end, static_cast<float>(mean));
    std::fill_n(ring_.begin(), std::min<uint64_t>(count - before_end, at), static_cast<float>(mean));
    rows_ += count;
    step_rows_ += count;
    left -= count;
    add_point_if_due(seconds);
  }
}

void CostMonitor::add_to_means(Sum sum) {
  since_point_ = {since_point_.cost + sum.cost, since_point_.weight + sum.weight};
  if (in_first_pass_) first_pass_ = {first_pass_.cost + sum.cost, first_pass_.weight + sum.weight};
}

void CostMonitor::add_point_if_due(double seconds) {
  if (step_rows_ % stride_ != 0) return;
  if (thin(trace_.steps)) stride_ *= 2;
  if (step_rows_ % stride_ == 0) add_step_point(seconds);
}

void CostMonitor::add_stretch(std::span<const float> costs, const float* weights) {
  const double cost = unit_ * (weights != nullptr ? kernels::dot(costs, {weights, costs.size()}) : kernels::sum(costs));
  const double weight = weights != nullptr ? kernels::sum({weights, costs.size()}) : static_cast<double>(costs.size());
  add_to_means({cost, weight});

  const uint64_t window = trace_.window;
  ring_.resize(std::min(window, step_rows_ + costs.size()));
  if (weights != nullptr || !ring_weights_.empty()) ring_weights_.resize(ring_.size(), 1);
  for (size_t done = costs.size() > window ? costs.size() - window : 0; done < costs.size();) {
    const size_t at = (step_rows_ + done) % window;
    const size_t count = std::min<uint64_t>(costs.size() - done, window - at);
    std::copy_n(&costs[done], count, &ring_[at]);
    if (weights != nullptr) std::copy_n(weights + done, count, &ring_weights_[at]);
    done += count;
  }
  rows_ += costs.size();
  step_rows_ += costs.size();
}

void CostMonitor::add_step_point(double seconds) {
  trace_.steps.push_back(point(seconds, moving_average(), since_point_.mean()));
  trace_.steps.back().weight = std::exchange(since_point_, {}).weight;
}

void CostMonitor::add_batch(double loss, double objective, double seconds) {
  if (std::exchange(in_first_pass_, false)) first_pass_ = {loss, 1};
  rows_ += pass_rows_;
  last_objective_ = objective;
  // The newest point always stands, until the next takes its place.
  if (batches_++ % batch_stride_ != 0) {
    trace_.batches.pop_back();
  } else if (thin(trace_.batches)) {
    batch_stride_ *= 2;
  }
  trace_.batches.push_back(point(seconds, objective, objective));
}

void CostMonitor::add_validation(double cost, double seconds) {
  thin(trace_.validation);
  trace_.validation.push_back(point(seconds, cost, cost));
}

void CostMonitor::end_steps(double seconds) {
  if (step_rows_ > (trace_.steps.empty() ? 0 : trace_.steps.back().rows)) add_step_point(seconds);
  if (batches_ == 0) spread_seconds(trace_.steps, earlier_seconds_ + seconds);
  if (pass_rows_ > 0) return;
  for (std::vector<TracePoint>* series : {&trace_.steps, &trace_.validation}) {
    for (TracePoint& entry : *series) entry.passes = static_cast<double>(entry.rows) / static_cast<double>(rows_);
  }
}

void CostMonitor::restore() {
  constexpr uint64_t kMostCounted = uint64_t{1} << 56;  // so that nothing wraps round
  for (const uint64_t stride : {trace_.window, stride_, batch_stride_})
    expect_well_formed(stride >= 1 && stride < kMostCounted);
  expect_well_formed(step_rows_ <= rows_ && rows_ < kMostCounted &&
                     ring_.size() == std::min(trace_.window, step_rows_));
  expect_well_formed((ring_weights_.empty() || ring_weights_.size() == ring_.size()) &&
                     (batches_ == 0) == trace_.batches.empty());
  for (const std::vector<TracePoint>* series : {&trace_.steps, &trace_.batches, &trace_.validation}) {
    for (const TracePoint& point : *series) expect_well_formed(point.rows <= rows_ && std::isfinite(point.seconds));
    if (!series->empty()) earlier_seconds_ = std::max(earlier_seconds_, series->back().seconds);
  }
}

double CostMonitor::cost() const { return batches_ > 0 ? last_objective_ : moving_average(); }

double CostMonitor::moving_average() const {
  if (ring_weights_.empty()) return Sum{unit_ * kernels::sum(ring_), static_cast<double>(ring_.size())}.mean();
  return Sum{unit_ * kernels::dot(ring_, ring_weights_), kernels::sum(ring_weights_)}.mean();
}

TracePoint CostMonitor::point(double seconds, double cost, double mean_cost) const {
  return {rows_, pass_rows_ > 0 ? static_cast<double>(rows_) / static_cast<double>(pass_rows_) : 0,
          earlier_seconds_ + seconds, cost, mean_cost};
}

}  // namespace schuss
