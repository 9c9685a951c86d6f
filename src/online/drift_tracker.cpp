#include "online/drift_tracker.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/linear.h"

namespace schuss {
namespace {

/// One float for each rate.
using Lanes = float __attribute__((vector_size(kernels::kLanes * sizeof(float)), aligned(sizeof(float))));

// How far one step would move a row's score towards its label if nothing damped it: through the intercept, and through
// all features together. Levels drift faster than slopes. The first lane leaves the descent's score as it is.
constexpr Lanes kInterceptRates = {0, 0.001F, 0.004F, 0.02F, 0.04F, 1, 3, 24};
constexpr Lanes kFeatureRates = {0, 0.008F, 0.05F, 0.3F, 0.005F, 0.04F, 0.5F, 2};
// The fastest intercepts return to zero, which leaves what lasts to the features.
constexpr Lanes kInterceptKept = {1, 1, 1, 1, 1, 0.99F, 0.98F, 0.99F};
constexpr size_t kSlowRates = 3;  // the first ones remember hundreds of rows or more

constexpr float kFarthestLogOdds = 12;
constexpr float kRegretKept = 0.998F;
constexpr float kTrust = 0.5F;  // a rate's share is in proportion to e^(-trust * regret)
constexpr uint64_t kReviewRows = 1024;
constexpr uint64_t kFirstTrialRows = 4096;
constexpr uint64_t kTrialRows = 2048;
constexpr uint64_t kLongestSleep = 128 * kTrialRows;
constexpr double kWorthwhileGain = 0.005;

Lanes* lanes_of(Buffer<float>& values) { return reinterpret_cast<Lanes*>(values.data()); }

float squared_length(std::span<const float> values) {
  std::array<float, 4> sums{};  // which do not wait for each other
  size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += values[i + lane] * values[i + lane];
  }
  for (; i < values.size(); ++i) sums[0] += values[i] * values[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

DriftTracker::DriftTracker(size_t columns, bool has_slots, const kernels::LossFunction& loss, uint64_t idle_rows)
    : columns_(columns),
      has_slots_(has_slots),
      outputs_(loss.outputs),
      weights_(zeros<float>(weight_count())),
      trial_end_(kFirstTrialRows),
      sleep_left_(idle_rows) {}

/// With many classes, features would cost too much, and the shares of the classes are what drifts most.
bool DriftTracker::has_features() const { return outputs_ <= 32; }

size_t DriftTracker::buckets() const { return has_slots_ ? 16384 / std::bit_ceil(outputs_) : 0; }

size_t DriftTracker::weight_count() const { return (has_features() ? columns_ + buckets() : 1) * outputs_ * kRates; }

void DriftTracker::check() const {
  expect_well_formed(regrets_.size() == kRates && rate_costs_.size() == kRates && columns_ < UINT32_MAX &&
                     outputs_ < UINT16_MAX);
  expect_well_formed(weights_.size() == weight_count());
}

size_t DriftTracker::intercept() const { return (has_features() ? columns_ - 1 : 0) * outputs_; }

/// A linear model with one output for each output and rate.
kernels::Table<float> DriftTracker::table() {
  const size_t width = outputs_ * kRates;
  return {weights_.data(), weights_.data() + columns_ * width, width, 1};
}

/// Makes `row_` this row, with buckets in place of its slots. Returns its squared length without the intercept.
float DriftTracker::take_row(const kernels::Rows& rows, size_t row) {
  row_ = {.count = 1, .columns = rows.columns, .stride = rows.stride, .dense = rows.dense + row * rows.stride};
  const float dense = squared_length({row_.dense, rows.columns - 1});
  if (!has_slots_) return dense;
  const uint32_t first = rows.starts[row];
  row_starts_[1] = rows.starts[row + 1] - first;
  uint32_t* slots = scratch(row_slots_, row_starts_[1] + kernels::kLookAhead);
  const auto mask = static_cast<uint32_t>(buckets() - 1);
  for (size_t i = 0; i < row_slots_.size(); ++i) slots[i] = rows.slots[first + i] & mask;
  row_.starts = row_starts_.data();
  row_.slots = slots;
  if (rows.values == nullptr) return dense + static_cast<float>(row_starts_[1]);
  row_.values = rows.values + first;
  return dense + squared_length({row_.values, row_starts_[1]});
}

/// Replaces the scores by the mix, and leaves those of each rate in `scores_`. Returns the row's squared length.
float DriftTracker::score_row(const kernels::LossFunction& loss, const kernels::Rows& rows, size_t row, float* scores) {
  const size_t outputs = outputs_;
  const size_t width = loss.width();
  scratch(by_output_, outputs * kRates);
  const float length = has_features() ? take_row(rows, row) : 0;
  if (has_features()) {
    kernels::score(row_, table().view(), by_output_.data());
  } else {
    std::ranges::copy(weights_, by_output_.begin());
  }
  Lanes* sums = lanes_of(by_output_);
  for (size_t k = 0; k < outputs; ++k) sums[k] += scores[k];

  // The slopes of softmax loss for a label that is no class are the softmax itself.
  const bool is_log_loss = loss.kind == Loss::kLogistic || loss.kind == Loss::kSoftmax;
  lanes_of(costs_)[0] = lanes_of(regrets_)[0] * (-kTrust / (is_log_loss ? 1 : 2 * typical_cost_ + 1e-30F));
  labels_[0] = -1;
  kernels::slopes({.kind = Loss::kSoftmax, .outputs = kRates}, {.count = 1, .labels = labels_.data()}, costs_.data(),
                  shares_.data());

  scores_.resize((kRates + 1) * width, 0);
  for (size_t k = 0; k < outputs; ++k) {
    float correction = 0;
    // A far value times a fast weight must not make a row's cost outweigh hundreds of others.
    const float centre = loss.kind == Loss::kLogistic ? 0 : scores[k];
    const float reach = is_log_loss || loss.kind == Loss::kPoisson ? kFarthestLogOdds : INFINITY;
    for (size_t rate = 0; rate < kRates; ++rate) {
      if (rate > 0) sums[k][rate] = std::clamp<float>(sums[k][rate], centre - reach, centre + reach);
      scores_[rate * width + k] = sums[k][rate];
      correction += shares_[rate] * (sums[k][rate] - scores[k]);
    }
    scores_[kRates * width + k] = scores[k] += correction;
  }
  return length;
}

void DriftTracker::learn_row(const kernels::LossFunction& loss, const kernels::Rows& rows, size_t row, float length) {
  const size_t outputs = outputs_;
  const size_t width = loss.width();
  const float weight = rows.weight(row);
  std::fill_n(labels_.begin(), kRates + 1, rows.labels[row]);
  kernels::costs_and_slopes(loss, {.count = kRates + 1, .labels = labels_.data()}, scores_.data(), costs_.data(),
                            scratch(slopes_, (kRates + 1) * width));

  const float pace = std::max(0.005F, 1 / static_cast<float>(++rows_awake_));
  typical_cost_ += pace * (costs_[kRates] - typical_cost_);
  typical_length_ += pace * (length - typical_length_);
  own_cost_ += weight * costs_[kRates];
  lanes_of(rate_costs_)[0] += lanes_of(costs_)[0] * weight;
  lanes_of(regrets_)[0] = lanes_of(regrets_)[0] * kRegretKept + (lanes_of(costs_)[0] - costs_[kRates]) * weight;

  // The implicit step, as in the descent: however high the rate, the score stops short of the label.
  const float curvature = loss.kind == Loss::kLogistic ? 0.25F : loss.kind == Loss::kSoftmax ? 0.5F : 1;
  const Lanes feature_rates = kFeatureRates / (typical_length_ + 1e-20F);
  Lanes damping = (kInterceptRates + feature_rates * length) * weight;
  for (size_t rate = 0; rate < kRates && loss.kind == Loss::kPoisson; ++rate)
    damping[rate] *= std::max(slopes_[rate], 0.0F) + rows.labels[row];  // the larger of the mean and the label
  const Lanes factor = (weight / curvature) / (damping + 1);
  scratch(new_intercepts_, outputs * kRates);
  Lanes* intercepts = lanes_of(weights_) + intercept();
  Lanes* steps = lanes_of(by_output_);
  for (size_t k = 0; k < outputs; ++k) {
    for (size_t rate = 0; rate < kRates; ++rate) by_output_[k * kRates + rate] = slopes_[rate * width + k];
    steps[k] *= -factor;
    lanes_of(new_intercepts_)[k] = intercepts[k] * kInterceptKept + steps[k] * kInterceptRates;
    steps[k] *= feature_rates;
  }
  if (length > 0) kernels::accumulate(row_, by_output_.data(), table());
  std::ranges::copy(new_intercepts_, &weights_[intercept() * kRates]);
}

bool DriftTracker::follow(const kernels::LossFunction& loss, const kernels::Rows& rows, float* scores) {
  bool was_awake = false;
  for (size_t row = 0; row < rows.count;) {
    if (!is_awake()) {
      const uint64_t slept = std::min<uint64_t>(sleep_left_, rows.count - row);
      sleep_left_ -= slept;
      row += slept;
      continue;
    }
    was_awake = true;
    learn_row(loss, rows, row, score_row(loss, rows, row, scores + row * loss.width()));
    ++row;
    if (rows_awake_ % kReviewRows == 0 || !std::isfinite(typical_cost_ + regrets_[kRates - 1])) review();
  }
  return was_awake;
}

void DriftTracker::correct(const kernels::LossFunction& loss, const kernels::Rows& rows, float* scores) {
  for (size_t row = 0; row < rows.count && is_awake(); ++row) score_row(loss, rows, row, scores + row * loss.width());
}

void DriftTracker::multiply_column(size_t column, float factor) {
  for (size_t k = 0; k < outputs_ && has_features(); ++k) lanes_of(weights_)[column * outputs_ + k] *= factor;
}

void DriftTracker::multiply_all(float factor) {
  for (float& weight : weights_) weight *= factor;
  for (float& regret : regrets_) regret *= factor * factor;
  for (float& cost : rate_costs_) cost *= factor * factor;
  own_cost_ *= factor * factor;
  typical_cost_ *= factor * factor;
}

bool DriftTracker::is_gaining() const { return own_cost_ < (1 - kWorthwhileGain) * rate_costs_[0]; }

size_t DriftTracker::best_slow_rate() const {
  return static_cast<size_t>(std::min_element(rate_costs_.begin(), rate_costs_.begin() + kSlowRates) -
                             rate_costs_.begin());
}

bool DriftTracker::has_lasting_gain() const {
  constexpr float kClearGain = 0.15F;
  return rate_costs_[best_slow_rate()] < (1 - kClearGain) * rate_costs_[0];
}

void DriftTracker::add_lasting_gain(Weights& weights) const {
  const size_t rate = best_slow_rate();
  const auto add = [&](float* to, size_t feature) {
    for (size_t k = 0; k < outputs_; ++k) to[k] += weights_[(feature * outputs_ + k) * kRates + rate];
  };
  const kernels::Table<float> table = weights.table();
  if (!has_features()) return add(table.dense + weights.shape.intercept(), 0);
  for (size_t j = 0; j < columns_; ++j) add(table.dense + j * table.width, j);
  for (size_t slot = 1; slot < weights.shape.slots && has_slots_; ++slot) {
    if (*table.slot(slot) != 0) add(table.slot(slot), columns_ + (slot & (buckets() - 1)));  // an unused one stays so
  }
}

void DriftTracker::wake() {
  sleep_left_ = 0;
  trial_end_ = std::max(trial_end_, rows_awake_ + kTrialRows);
}

/// Each trial that gains nothing quadruples the sleep before the next.
void DriftTracker::review() {
  const bool has_overflowed = !std::isfinite(typical_cost_ + regrets_[kRates - 1]);
  if (!has_overflowed && (is_gaining() || rows_awake_ < trial_end_)) {
    if (rows_awake_ > trial_end_) last_sleep_ = 0;
    own_cost_ *= 0.75;
    lanes_of(rate_costs_)[0] *= 0.75F;
    return;
  }
  sleep_left_ = last_sleep_ = std::clamp(4 * last_sleep_, kTrialRows, kLongestSleep);
  std::ranges::fill(weights_, 0);
  std::ranges::fill(regrets_, 0);
  typical_cost_ = typical_length_ = 0;
  std::ranges::fill(rate_costs_, 0);
  own_cost_ = 0;
  rows_awake_ = 0;
  trial_end_ = kTrialRows;
}

}  // namespace schuss
