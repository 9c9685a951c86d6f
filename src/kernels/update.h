#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "kernels/loss.h"
#include "kernels/rows.h"
#include "schuss/options.h"

namespace schuss::kernels {

/// How a gradient changes the weights. update-inl.h has the formulas.
struct UpdateRule {
  Update kind = Update::kAdaptive;
  double rate = 0;
  double decay = 0;  ///< 0 keeps the rate constant.
  double l1 = 0;
  double l2 = 0;
  float prior = 1;  ///< What the adaptive rules take as the sum of squared gradients before the first step.

  bool penalised() const { return l1 > 0 || l2 > 0; }
  bool is_adaptive() const { return kind == Update::kAdaptive || kind == Update::kFtrl; }
  /// FTRL equals the adaptive rule without a penalty, and is the way to give it one.
  bool follows_leader() const { return kind == Update::kFtrl || (kind == Update::kAdaptive && penalised()); }
  /// Whether weights are valid only after catch_up().
  bool is_lazy() const { return penalised() || kind == Update::kFtrl; }
  /// Whether a zero gradient moves a weight too.
  bool has_inertia() const { return kind == Update::kMomentum || kind == Update::kAdam; }
  /// The weight and its state.
  size_t planes() const { return kind == Update::kPlain || (kind == Update::kAdaptive && !penalised()) ? 2 : 4; }
  double rate_at(uint64_t step) const { return decay > 0 ? rate * decay / (decay + static_cast<double>(step)) : rate; }
};

/// The plane in which FTRL keeps the sum that it derives each weight from.
inline constexpr size_t kLeaderPlane = 2;

/// Penalties are owed in proportion to `time`, the sum of the rates so far. A weight pays when it is next used, so
/// that a step costs no more than the features of its rows.
struct Clock {
  uint64_t steps = 0;
  double time = 0;
  double epoch = 0;  ///< Weights keep the time of their last payment as a float, counted from here.

  void serialize(auto& archive) { archive(steps, time, epoch); }
};

/// All that an update reads and writes.
struct Updater {
  UpdateRule rule;
  Clock* clock;
  Table<float> table;
  size_t dense_size;       ///< Floats in one dense plane.
  const float* penalised;  ///< A dense plane of 1, with 0 for the intercept.
  size_t dense_first = 0;  ///< All but descend() keep to this stretch of the dense block.
  size_t dense_end = SIZE_MAX;
};

/// Stochastic descent for one output: scores each row and steps, in one visit to its weights.
void descend(const Updater& updater, const LossFunction& loss, const Rows& rows, float* scores);

/// The step for one row of a linear model with several outputs, whose gradient x slopes' is never stored.
void step_row(const Updater& updater, const Rows& row, const float* slopes);

/// Brings the dense weights and these slots up to date. Their values are not valid before.
void catch_up(const Updater& updater, std::span<const uint32_t> slots);
/// Brings the first `slots` up to date likewise, and starts a new epoch.
void catch_up_all(const Updater& updater, size_t slots);

/// One step along scale * gradient, which is zero outside the dense block and `slots`. Leaves the gradient zero.
/// A slot may come more than once unless the rule has inertia.
void step(const Updater& updater, Table<float> gradient, float scale, std::span<const uint32_t> slots);
/// The same, where the gradient holds the stretch of the dense block and then only these slots, which are distinct.
void step_packed(const Updater& updater, float* gradient, float scale, std::span<const uint32_t> slots);

}  // namespace schuss::kernels
