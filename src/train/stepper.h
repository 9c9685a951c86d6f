#pragma once

#include <span>

#include "data/vocabulary.h"
#include "features/target.h"
#include "metrics/cost_monitor.h"
#include "optim/descent.h"
#include "optim/penalty.h"
#include "schuss/error.h"

namespace schuss {

/// The cost has grown without bound. train() turns this into Diverged.
class Divergence : public Error {
 public:
  using Error::Error;
};

Method method_of(const Options& options);

/// The descent that the options ask for. `pass_rows` is 0 for a stream. The rate is 0 while it is open.
DescentSettings descent_settings(const Options& options, const Target& target, const Vocabulary& vocabulary,
                                 Penalty penalty, uint64_t pass_rows);

/// Writes the descent into the options that would ask for it.
void describe_descent(const DescentSettings& settings, Options& options);

CostMonitor monitor_for(const Options& options, uint64_t pass_rows);

/// Zero weights, but for factors and hidden units. Except under the plain rule, the intercept starts at the baseline.
Weights starting_weights(Shape shape, const Target& target, const Options& options);

/// Throws Divergence at the first cost that has overflowed.
void record_costs(std::span<const float> costs, const float* weights, double unit, double seconds,
                  CostMonitor& monitor);

/// Feeds rows to a descent and their costs to a monitor.
class Stepper {
 public:
  /// `unit` converts costs to the label's units. Throws Divergence.
  void learn(const kernels::Rows& rows, double unit, double seconds, Descent& descent, CostMonitor& monitor);
  /// Those of the last call's rows, each from before its update.
  std::span<const float> costs() const { return costs_; }

 private:
  Buffer<float> scores_;
  Buffer<float> costs_;
};

}  // namespace schuss
