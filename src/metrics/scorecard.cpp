#include "metrics/scorecard.h"

#include <algorithm>
#include <cmath>

namespace schuss {

Scorecard::Scorecard(const Target& target)
    : target_(target), loss_(target.loss_function()), baseline_scores_(target.baseline_scores()) {}

void Scorecard::add(const kernels::Rows& rows, const float* scores) {
  const size_t width = loss_.width();
  float* costs = scratch(costs_, rows.count);
  float* other_scores = scratch(scores_, rows.count);
  model_.cost += kernels::costs(loss_, rows, scores, costs);
  add_errors(rows, scores, model_);
  if (target_.loss == Loss::kSoftmax) {
    add_softmax_baseline(rows);
  } else {
    std::fill_n(other_scores, rows.count, baseline_scores_[0]);
    baseline_.cost += kernels::costs(loss_, rows, other_scores, costs);
    add_errors(rows, other_scores, baseline_);
  }

  rows_ += rows.count;
  const double shift = target_.has_classes() ? 0 : target_.baseline[0];  // keeps the variance from cancelling
  for (size_t r = 0; r < rows.count; ++r) {
    const double weight = rows.weight(r);
    weight_ += weight;
    label_sum_ += weight * (rows.labels[r] - shift);
    label_squares_ += weight * std::pow(rows.labels[r] - shift, 2);
  }
  for (size_t r = 0; r < rows.count && target_.classes.size() == 2; ++r) {
    ranking_.add(width == 1 ? scores[r] : scores[r * width + 1] - scores[r * width], rows.labels[r] == 1,
                 rows.weight(r));
  }
  if (target_.loss != Loss::kHinge) return;
  for (size_t r = 0; r < rows.count; ++r) {
    other_scores[r] = scores[r] * target_.sharpness;
    baseline_.log_loss -= rows.weight(r) * std::log(target_.baseline[static_cast<size_t>(rows.labels[r])]);
  }
  model_.log_loss += kernels::costs({.kind = Loss::kLogistic}, rows, other_scores, costs);
}

/// A row's cost is that of the commonest class, plus how far its own class scores below that.
void Scorecard::add_softmax_baseline(const kernels::Rows& rows) {
  const size_t commonest = target_.best_class(baseline_scores_.data());
  const auto label = static_cast<float>(commonest);
  float least_cost = 0;
  kernels::costs(loss_, {.count = 1, .labels = &label}, baseline_scores_.data(), &least_cost);
  for (size_t r = 0; r < rows.count; ++r) {
    const float lag = baseline_scores_[commonest] - baseline_scores_[static_cast<size_t>(rows.labels[r])];
    baseline_.cost += double{rows.weight(r)} * (least_cost + lag);
    baseline_.correct += rows.labels[r] == label ? rows.weight(r) : 0;
  }
}

void Scorecard::add_errors(const kernels::Rows& rows, const float* scores, Sums& sums) const {
  for (size_t r = 0; r < rows.count; ++r, scores += loss_.width()) {
    const double weight = rows.weight(r);
    if (target_.has_classes()) {
      sums.correct += static_cast<float>(target_.best_class(scores)) == rows.labels[r] ? weight : 0;
    } else {
      const double error = target_.mean_of(*scores) - rows.labels[r];
      sums.squared_error += weight * error * error;
      sums.absolute_error += weight * std::abs(error);
    }
  }
}

void Scorecard::Sums::merge(const Sums& other) {
  cost += other.cost;
  log_loss += other.log_loss;
  correct += other.correct;
  squared_error += other.squared_error;
  absolute_error += other.absolute_error;
}

void Scorecard::merge(const Scorecard& other) {
  rows_ += other.rows_;
  weight_ += other.weight_;
  label_sum_ += other.label_sum_;
  label_squares_ += other.label_squares_;
  model_.merge(other.model_);
  baseline_.merge(other.baseline_);
  ranking_.merge(other.ranking_);
}

Evaluation Scorecard::result() {
  Evaluation evaluation;
  evaluation.rows = rows_;
  const auto add = [&](std::string name, const auto& measure) {
    evaluation.metrics.push_back({std::move(name), measure(model_), measure(baseline_)});
  };
  const auto cost = [&](const Sums& sums) { return target_.cost_unit() * sums.cost / weight_; };
  if (target_.loss != Loss::kSquared && target_.loss != Loss::kLogistic && target_.loss != Loss::kSoftmax) {
    add(std::string(name_of(target_.loss)) + "_loss", cost);
  }
  if (target_.has_classes()) {
    add("log_loss",
        [&](const Sums& sums) { return target_.loss == Loss::kHinge ? sums.log_loss / weight_ : cost(sums); });
    add("accuracy", [&](const Sums& sums) { return sums.correct / weight_; });
    if (target_.classes.size() == 2) evaluation.metrics.push_back({"auc", ranking_.auc(), 0.5});
    return evaluation;
  }
  const double variation = label_squares_ - label_sum_ * label_sum_ / weight_;
  add("rmse", [&](const Sums& sums) { return target_.scale * std::sqrt(sums.squared_error / weight_); });
  add("mae", [&](const Sums& sums) { return target_.scale * sums.absolute_error / weight_; });
  add("r2", [&](const Sums& sums) { return variation > 0 ? 1 - sums.squared_error / variation : NAN; });
  return evaluation;
}

}  // namespace schuss
