#pragma once

#include <array>

#include "kernels/loss.h"
#include "kernels/update.h"

namespace schuss::kernels {

/// kLanes linear models of one output, which differ in their rate and L2 penalty and follow the adaptive rule.
/// The features are the dense columns, then the slots.
struct SideBySide {
  /// For each feature: the state of all models, which fills one cache line.
  static constexpr size_t kStateSize = 2 * kLanes;

  std::array<float, kLanes> rates{};
  std::array<float, kLanes> l2{};
  bool is_penalised = false;
  uint64_t steps = 0;
  size_t columns = 0;
  float* state = nullptr;
  float* means = nullptr;  ///< kLanes for each of the first `averaged` features.
  size_t averaged = 0;
};

/// Gives all models this intercept. They must not have made a step.
void start_side_by_side(const SideBySide& models, float intercept);

/// One step of stochastic descent for each row and model. `room` has kLanes floats for each feature of the longest row.
void descend_side_by_side(const SideBySide& models, const LossFunction& loss, const Rows& rows, float* room);

/// Moves the means this share of the way to the current weights.
void blend_side_by_side(const SideBySide& models, float share);

/// kLanes scores for each row, by the weights that the means would have after such a move.
void score_side_by_side(const SideBySide& models, float share, const Rows& rows, float* scores);

}  // namespace schuss::kernels
