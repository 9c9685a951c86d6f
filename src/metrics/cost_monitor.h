#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "schuss/results.h"

namespace schuss {

/// Follows the cost while training runs, in bounded memory. Beyond 2,000 points, a series keeps every second one.
class CostMonitor {
 public:
  CostMonitor() = default;
  /// Points fall on multiples of `step_rows`. Without `pass_rows`, end_steps() counts the rows as one pass.
  CostMonitor(uint64_t window, uint64_t step_rows, uint64_t pass_rows);

  /// The cost of each row before its update. `weights` may be null. `unit` converts to the label's units.
  void add_rows(std::span<const float> costs, const float* weights, double unit, double seconds);
  /// Rows of which only the sum of the weighted costs is known, as for those of shards.
  void add_sum(uint64_t rows, double cost, double weight, double unit, double seconds);
  /// A pass with a single cost. The objective has the penalty too.
  void add_batch(double loss, double objective, double seconds);
  void add_validation(double cost, double seconds);
  void end_pass() { in_first_pass_ = false; }
  /// Gives the last rows their point, unless they have it.
  void end_steps(double seconds);

  uint64_t rows() const { return rows_; }
  uint64_t rows_between_points() const { return stride_; }
  /// The moving average, or the last pass's objective. 0 before any row.
  double cost() const;
  double first_pass_mean() const { return first_pass_.mean(); }
  const Trace& trace() const { return trace_; }

  void serialize(auto& archive) {
    archive(trace_, pass_rows_, stride_, batch_stride_, batches_, rows_, step_rows_, unit_, ring_, ring_weights_,
            since_point_, first_pass_, in_first_pass_, last_objective_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) restore();
  }

 private:
  struct Sum {
    double cost = 0;
    double weight = 0;

    double mean() const { return weight > 0 ? cost / weight : 0; }
    void serialize(auto& archive) { archive(cost, weight); }
  };

  void add_stretch(std::span<const float> costs, const float* weights);
  void add_to_means(Sum sum);
  void restore();
  double moving_average() const;
  TracePoint point(double seconds, double cost, double mean_cost) const;
  void add_point_if_due(double seconds);
  void add_step_point(double seconds);

  Trace trace_;
  uint64_t pass_rows_ = 0;
  uint64_t stride_ = 1;        // rows between points
  uint64_t batch_stride_ = 1;  // passes between points
  uint64_t batches_ = 0;
  uint64_t rows_ = 0;
  uint64_t step_rows_ = 0;  // of those, the ones that add_rows() has seen
  double unit_ = 1;
  Buffer<float> ring_;  // the last window of costs, in `unit_`
  Buffer<float> ring_weights_;
  Sum since_point_;
  Sum first_pass_;
  bool in_first_pass_ = true;
  double last_objective_ = 0;
  double earlier_seconds_ = 0;  // of the run before its checkpoint
};

}  // namespace schuss
