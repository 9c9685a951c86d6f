#include "optim/lbfgs.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

using kernels::add_scaled;
using kernels::dot;

constexpr double kSufficientDecrease = 1e-4;
constexpr double kNoise = 3e-7;  // of a mean of float costs, relative to it
constexpr uint32_t kMostFailedSteps = 12;
constexpr uint32_t kMostIdleSteps = 40;

void add_to_penalised(double factor, std::span<const float> x, std::span<float> y, const Shape& shape) {
  if (factor == 0) return;
  Penalty::for_each_stretch(shape, [&](size_t first, size_t end) {
    add_scaled(static_cast<float>(factor), x.subspan(first, end - first), y.subspan(first, end - first));
  });
}

}  // namespace

Lbfgs::Lbfgs(Weights start, Penalty penalty, double tolerance) : penalty_(penalty), tolerance_(tolerance) {
  point_.gradient = trial_.gradient = trial_.weights = Weights(start.shape);
  point_.weights = std::move(start);
}

void Lbfgs::evaluate(Objective& objective, Point& point) const {
  point.loss = objective.evaluate(point.weights, point.gradient);
  point.value = point.loss + penalty_.value(point.weights);
  add_to_penalised(penalty_.l2, point.weights.values, point.gradient.values, point.weights.shape);
}

void Lbfgs::advance(Objective& objective, const Preconditioner& preconditioner) {
  if (!std::exchange(started_, true)) {
    evaluate(objective, point_);
    choose_direction(preconditioner);
    return;
  }
  place_trial();
  evaluate(objective, trial_);
  const double rise = trial_.value - point_.value;
  const double end_slope = dot(penalty_.l1 > 0 ? subgradient(trial_) : trial_.gradient.values, direction_);
  // Near the minimum the value drowns in rounding before the slope does, and for a parabola the two tests agree.
  const bool is_lower = rise <= kSufficientDecrease * step_ * slope_ ||
                        (rise <= kNoise * std::abs(point_.value) && end_slope <= -0.9 * slope_);
  if (is_lower) {
    remember(preconditioner);
    std::swap(point_, trial_);
    failed_steps_ = 0;
    choose_direction(preconditioner);
    return;
  }
  const double parabola = -slope_ * step_ / (2 * (rise - slope_ * step_));
  step_ *= std::isfinite(parabola) ? std::clamp(parabola, 0.05, 0.5) : 0.01;
  converged_ = ++failed_steps_ >= kMostFailedSteps || -slope_ * step_ < 1e-3 * tolerance_ * point_.value;
}

void Lbfgs::place_trial() {
  const Buffer<float>& from = point_.weights.values;
  Buffer<float>& to = trial_.weights.values;
  std::ranges::copy(from, to.begin());
  add_scaled(static_cast<float>(step_), direction_, to);
  if (penalty_.l1 == 0) return;
  Penalty::for_each_stretch(point_.weights.shape, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) to[i] = to[i] * from[i] < 0 ? 0 : to[i];
  });
}

void Lbfgs::remember(const Preconditioner& preconditioner) {
  const size_t size = direction_.size();
  const size_t most_pairs = std::clamp<size_t>((size_t{24} << 20) / size, 3, size < 10'000 ? 20 : 10);
  Pair pair;
  if (history_.size() == most_pairs) {
    pair = std::move(history_.front());
    history_.erase(history_.begin());
  }
  pair.s = trial_.weights.values;
  add_scaled(-1, point_.weights.values, pair.s);
  pair.y = trial_.gradient.values;
  add_scaled(-1, point_.gradient.values, pair.y);
  // Weights that L1 holds at zero are no part of the problem.
  for (size_t i = 0; i < size && penalty_.l1 > 0; ++i) pair.y[i] = pair.s[i] == 0 ? 0 : pair.y[i];
  pair.sy = dot(pair.s, pair.y);
  if (!(pair.sy > -1e-6 * step_ * slope_)) {  // the loss is straight here, so the next step may be longer
    scale_ *= 2;
    return;
  }
  direction_ = pair.y;
  preconditioner.apply(direction_);
  scale_ = pair.sy / dot(pair.y, direction_);
  history_.push_back(std::move(pair));
}

Buffer<float> Lbfgs::subgradient(const Point& point) const {
  Buffer<float> result = point.gradient.values;
  const auto l1 = static_cast<float>(penalty_.l1);
  Penalty::for_each_stretch(point.weights.shape, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) {
      const float weight = point.weights.values[i];
      result[i] += weight != 0 ? std::copysign(l1, weight) : -std::clamp(result[i], -l1, l1);
    }
  });
  return result;
}

void Lbfgs::choose_direction(const Preconditioner& preconditioner) {
  const Buffer<float> nearest = penalty_.l1 > 0 ? subgradient(point_) : Buffer<float>();
  const Buffer<float>& gradient = penalty_.l1 > 0 ? nearest : point_.gradient.values;
  direction_ = gradient;
  std::vector<double> shares(history_.size());
  for (size_t i = history_.size(); i-- > 0;) {
    shares[i] = dot(history_[i].s, direction_) / history_[i].sy;
    add_scaled(static_cast<float>(-shares[i]), history_[i].y, direction_);
  }
  preconditioner.apply(direction_);
  for (float& value : direction_) value *= static_cast<float>(-scale_);
  for (size_t i = 0; i < history_.size(); ++i) {
    add_scaled(static_cast<float>(-shares[i] - dot(history_[i].y, direction_) / history_[i].sy), history_[i].s,
               direction_);
  }
  if (penalty_.l1 > 0) {  // a weight leaves zero only downhill
    Penalty::for_each_stretch(point_.weights.shape, [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        if (point_.weights.values[i] == 0 && direction_[i] * gradient[i] >= 0) direction_[i] = 0;
      }
    });
  }
  slope_ = dot(direction_, gradient);
  step_ = 1;
  // One small step can be an accident of the direction.
  small_steps_ = -slope_ / 2 <= tolerance_ * point_.value + 1e-15 ? small_steps_ + 1 : 0;
  // In an ill-conditioned problem, rounding in the gradient keeps the steps from ever becoming small.
  if (point_.value < marked_value_ * (1 - 3 * kNoise))
    std::tie(marked_value_, steps_since_mark_) = std::pair(point_.value, 0);
  converged_ = small_steps_ >= 2 || !(slope_ < 0) || ++steps_since_mark_ > kMostIdleSteps;
}

void Lbfgs::change_penalty(Penalty penalty, const Preconditioner& preconditioner) {
  const double change = penalty.l2 - penalty_.l2;
  penalty_ = penalty;
  const Shape& shape = point_.weights.shape;
  point_.value = point_.loss + penalty_.value(point_.weights);
  add_to_penalised(change, point_.weights.values, point_.gradient.values, shape);
  for (Pair& pair : history_) {
    add_to_penalised(change, pair.s, pair.y, shape);
    pair.sy = dot(pair.s, pair.y);
  }
  std::erase_if(history_, [](const Pair& pair) { return !(pair.sy > 0); });
  failed_steps_ = small_steps_ = 0;
  marked_value_ = INFINITY;
  choose_direction(preconditioner);
}

void Lbfgs::check() const {
  const size_t size = trial_.weights.values.size();
  expect_well_formed(point_.weights.shape == trial_.weights.shape && point_.gradient.shape == trial_.weights.shape);
  expect_well_formed(direction_.size() == size || !started_);
  for (const Pair& pair : history_) expect_well_formed(pair.s.size() == size && pair.y.size() == size);
}

}  // namespace schuss
