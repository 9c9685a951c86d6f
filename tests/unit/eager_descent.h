#pragma once

#include <cstdint>

#include "kernels/update.h"
#include "reference.h"

namespace schuss::test {

/// The update rules as their papers state them, in doubles, with every weight paying its penalty at every step.
class EagerDescent {
 public:
  EagerDescent(const kernels::LossFunction& loss, const kernels::UpdateRule& rule, const Shape& shape);

  /// One step along the weighted sum of the rows' gradients over `divisor`.
  void step(const kernels::Rows& rows, double divisor);
  /// The same for one row, with the rate of an adaptive rule held back so that the score cannot overshoot.
  void damped_step(const kernels::Rows& row);
  const Doubles& weights() const { return weights_; }

 private:
  double scheduled_rate() const;
  void step_at(double rate, const kernels::Rows& rows, double divisor);
  void update(size_t i, double gradient, bool is_in_rows, double rate);

  kernels::LossFunction loss_;
  kernels::UpdateRule rule_;
  Shape shape_;
  double steps_ = 0;
  double sum_of_rates_ = 0;
  Doubles weights_;
  Doubles sums_;     // the velocity, Adam's mean or FTRL's z
  Doubles squares_;  // of gradients
};

}  // namespace schuss::test
