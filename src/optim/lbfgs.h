#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "model/objective.h"
#include "optim/penalty.h"
#include "optim/preconditioner.h"

namespace schuss {

/// Minimises objective + penalty by L-BFGS, or with an L1 penalty by its orthant-wise form, OWL-QN.
///
/// The direction is -H g, where H is the preconditioner corrected by the last pairs s (a step) and y (the change in
/// the gradient over it) so that H y = s. Under L1, g is the subgradient nearest to zero, and no weight crosses zero
/// within a step. Each call of advance() is one pass over the data.
class Lbfgs {
 public:
  /// It has converged once the decrease still to be expected is below `tolerance` times the objective.
  Lbfgs(Weights start, Penalty penalty, double tolerance);

  void advance(Objective& objective, const Preconditioner& preconditioner);
  /// Goes on towards another penalty, without a pass and with the curvature learned so far.
  void change_penalty(Penalty penalty, const Preconditioner& preconditioner);

  bool converged() const { return converged_; }
  /// The best so far.
  const Weights& weights() const { return point_.weights; }
  double loss() const { return point_.loss; }
  double value() const { return point_.value; }

  void serialize(auto& archive) {
    archive(point_, direction_, history_, started_, converged_, step_, slope_, scale_, failed_steps_, small_steps_,
            marked_value_, steps_since_mark_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) check();
  }

 private:
  struct Point {
    Weights weights;
    Weights gradient;  ///< Of the loss and the L2 penalty.
    double loss = 0;
    double value = 0;

    void serialize(auto& archive) { archive(weights, gradient, loss, value); }
  };
  struct Pair {
    Buffer<float> s;
    Buffer<float> y;
    double sy = 0;

    void serialize(auto& archive) { archive(s, y, sy); }
  };

  void evaluate(Objective& objective, Point& point) const;
  void place_trial();
  void remember(const Preconditioner& preconditioner);
  void choose_direction(const Preconditioner& preconditioner);
  Buffer<float> subgradient(const Point& point) const;
  void check() const;

  Penalty penalty_;
  double tolerance_;
  Point point_;
  Point trial_;
  Buffer<float> direction_;
  std::vector<Pair> history_;  // the oldest first
  bool started_ = false;
  bool converged_ = false;
  double step_ = 1;
  double slope_ = 0;  // of the value along the direction
  double scale_ = 1;  // of the preconditioner
  uint32_t failed_steps_ = 0;
  uint32_t small_steps_ = 0;
  double marked_value_ = INFINITY;
  uint32_t steps_since_mark_ = 0;
};

}  // namespace schuss
