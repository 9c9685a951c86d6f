#include "eager_descent.h"

#include <algorithm>
#include <cmath>

namespace schuss::test {
namespace {

double towards_zero(double x, double amount) { return std::copysign(std::max(std::abs(x) - amount, 0.0), x); }

}  // namespace

EagerDescent::EagerDescent(const kernels::LossFunction& loss, const kernels::UpdateRule& rule, const Shape& shape)
    : loss_(loss), rule_(rule), shape_(shape), weights_(shape.size()), sums_(shape.size()), squares_(shape.size()) {
  if (rule.kind == Update::kAdaptive && (rule.l1 > 0 || rule.l2 > 0)) rule_.kind = Update::kFtrl;
}

double EagerDescent::scheduled_rate() const {
  return rule_.decay > 0 ? rule_.rate / (1 + steps_ / rule_.decay) : rule_.rate;
}

void EagerDescent::step(const kernels::Rows& rows, double divisor) { step_at(scheduled_rate(), rows, divisor); }

void EagerDescent::damped_step(const kernels::Rows& row) {
  double rate = scheduled_rate();
  if (rule_.kind == Update::kAdaptive || rule_.kind == Update::kFtrl) {
    const double curvature = row.weight(0) * (loss_.kind == Loss::kLogistic ? 0.25 : 1);
    double reach = 0;
    for (const auto [i, value] : features_of(row, 0, shape_))
      reach += value * value / std::sqrt(rule_.prior + squares_[i]);
    rate /= 1 + rate * curvature * reach;
  }
  step_at(rate, row, 1);
}

void EagerDescent::step_at(double rate, const kernels::Rows& rows, double divisor) {
  const Doubles gradient = reference_totals(loss_, rows, shape_, weights_).gradient;
  std::vector<bool> is_in_rows(shape_.size() / shape_.width);
  for (size_t r = 0; r < rows.count; ++r) {
    for (const Feature& feature : features_of(rows, r, shape_)) is_in_rows[feature.index / shape_.width] = true;
  }
  sum_of_rates_ += scheduled_rate();
  ++steps_;
  for (size_t i = 0; i < weights_.size(); ++i) update(i, gradient[i] / divisor, is_in_rows[i / shape_.width], rate);
}

// Momentum and Adam move a sparse weight only when its feature occurs, as in PyTorch's SparseAdam.
void EagerDescent::update(size_t i, double gradient, bool is_in_rows, double rate) {
  const double l1 = is_intercept(shape_, i) ? 0 : rule_.l1;
  const double l2 = is_intercept(shape_, i) ? 0 : rule_.l2;
  double& weight = weights_[i];
  double& sum = sums_[i];
  double& square = squares_[i];
  switch (rule_.kind) {
    case Update::kPlain:
      weight = towards_zero(weight - rate * (gradient + l2 * weight), rate * l1);
      break;
    case Update::kMomentum:
      if (is_in_rows) {
        sum = 0.9 * sum + gradient;
        weight -= rate * sum;
      }
      // In all, a gradient moves the weight ten times as far as in its first step, and the penalty must match that.
      weight = towards_zero(weight, 10 * rate * l1) / (1 + 10 * rate * l2);
      break;
    case Update::kAdam:
      if (!is_in_rows) break;
      sum = 0.9 * sum + 0.1 * gradient;
      square = 0.999 * square + 0.001 * gradient * gradient;
      weight -= rate * sum / (1 - std::pow(0.9, steps_)) / (std::sqrt(square / (1 - std::pow(0.999, steps_))) + 1e-8);
      break;
    case Update::kAdaptive:
      square += gradient * gradient;
      weight -= rate * gradient / std::sqrt(rule_.prior + square);
      break;
    case Update::kFtrl: {
      const double old_root = std::sqrt(rule_.prior + square);
      square += gradient * gradient;
      const double root = std::sqrt(rule_.prior + square);
      sum += rate * gradient - (root - old_root) * weight;
      weight = -towards_zero(sum, l1 * sum_of_rates_) / (root + l2 * sum_of_rates_);
    }
  }
}

}  // namespace schuss::test
