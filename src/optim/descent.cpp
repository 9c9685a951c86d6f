#include "optim/descent.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/archive.h"
#include "kernels/linear.h"

namespace schuss {
namespace {

/// Copies cells of `old_width` floats into cells of `width`.
Buffer<float> widened(const Buffer<float>& cells, size_t old_width, size_t width) {
  Buffer<float> wide = zeros<float>(cells.size() / old_width * width);
  for (size_t cell = 0; cell < cells.size() / old_width; ++cell)
    std::copy_n(&cells[cell * old_width], old_width, &wide[cell * width]);
  return wide;
}

}  // namespace

Descent::Descent(const DescentSettings& settings, const Weights& start)
    : settings_(settings),
      shape_{start.shape.columns, start.shape.width, 0},
      dense_(zeros<float>(planes() * shape_.dense_size())),
      dense_gradient_(zeros<float>(shape_.dense_size())),
      average_(shape_) {
  mark_penalised();
  extend(start.shape.slots, 0);
  // FTRL derives its weights, so it must be given the sums that they come from.
  const float leader = settings.rule.follows_leader() ? -std::sqrt(settings.rule.prior) : 0;
  const auto set = [&](float* cell, size_t plane_size, float value) {
    if (value == 0) return;  // which leaves the pages of a new table untouched
    cell[0] = value;
    if (leader != 0) cell[kernels::kLeaderPlane * plane_size] = leader * value;
  };
  const size_t width = shape_.width;
  for (size_t i = 0; i < shape_.dense_size(); ++i) set(&dense_[i], shape_.dense_size(), start.values[i]);
  for (size_t slot = 0; slot < shape_.slots; ++slot) {
    for (size_t k = 0; k < width; ++k) set(&sparse_[slot * planes() * width + k], width, start.view().slot(slot)[k]);
  }
}

void Descent::mark_penalised() {
  penalised_.assign(shape_.dense_size(), 1);
  std::fill_n(&penalised_[shape_.intercept()], shape_.width, 0);
}

kernels::Updater Descent::updater() {
  return {settings_.rule,
          &clock_,
          {dense_.data(), sparse_.data(), shape_.width, planes()},
          shape_.dense_size(),
          penalised_.data()};
}

void Descent::learn(const kernels::Rows& rows, float* scores) {
  for (size_t done = 0; done < rows.count;) {
    const uint64_t room = is_fused() ? epoch_end() - rows_ : settings_.batch_size - pending_;
    const kernels::Rows part = rows.slice(done, std::min<uint64_t>(room, rows.count - done));
    if (is_fused()) {
      kernels::descend(updater(), settings_.loss, part, scores + done);
    } else {
      learn_within_step(part, scores + done * shape_.width);
    }
    done += part.count;
    rows_ += part.count;
    if (pending_ == settings_.batch_size) finish_step();
    if (pending_ == 0 && rows_ >= epoch_end()) end_epoch();
  }
}

void Descent::learn_within_step(const kernels::Rows& rows, float* scores) {
  const kernels::Updater state = updater();
  const std::span<const uint32_t> slots = rows.all_slots();
  if (settings_.rule.is_lazy()) kernels::catch_up(state, slots);
  kernels::score(rows, state.table.view(), scores);
  kernels::slopes(settings_.loss, rows, scores, scratch(slopes_, rows.count * shape_.width));
  kernels::accumulate(rows, slopes_.data(), gradient());
  touched_.resize(touched_.size() + slots.size());
  std::ranges::copy(slots, touched_.data() + touched_.size() - slots.size());
  pending_ += rows.count;
}

void Descent::finish_step() {
  if (pending_ == 0) return;
  if (settings_.rule.has_inertia()) {
    std::ranges::sort(touched_);
    touched_.resize(touched_.size() - std::ranges::unique(touched_).size());
  }
  // The adaptive rules would take the noisier mean of a short last batch for a steeper slope.
  const bool is_adaptive = settings_.rule.kind == Update::kAdaptive || settings_.rule.kind == Update::kFtrl;
  kernels::step(updater(), gradient(), 1 / static_cast<float>(is_adaptive ? settings_.batch_size : pending_), touched_);
  touched_.clear();
  pending_ = 0;
}

void Descent::step(Weights& gradient) {
  touched_.resize(shape_.slots);
  std::iota(touched_.begin(), touched_.end(), 0);
  kernels::step(updater(), gradient.table(), 1, touched_);
  touched_.clear();
  kernels::catch_up_all(updater(), shape_.slots);
}

void Descent::gain_confidence(const kernels::Rows& rows, double times) {
  if (settings_.rule.kind != Update::kAdaptive && settings_.rule.kind != Update::kFtrl) return;
  // At a rate of 0 only the squared gradients add up.
  Buffer<float> weights(rows.count);
  for (size_t r = 0; r < rows.count; ++r) weights[r] = rows.weight(r) * static_cast<float>(std::sqrt(times));
  kernels::Rows heavy = rows;
  heavy.weights = weights.data();
  Buffer<float> scores(rows.count * shape_.width);
  const double rate = std::exchange(settings_.rule.rate, 0);
  learn(heavy, scores.data());
  finish_step();
  settings_.rule.rate = rate;
  clock_ = {};
  rows_ = epoch_start_ = 0;
}

uint64_t Descent::epoch_end() const {
  const uint64_t growth = shape_.slots > 1 ? epoch_start_ / 24 : epoch_start_ / 1024;
  return epoch_start_ + std::max(settings_.epoch_rows, growth);
}

void Descent::end_epoch() {
  // FTRL needs no settling, and is brought up to date only for the average.
  const size_t slots = !settings_.rule.follows_leader() ? shape_.slots : average_.shape.slots;
  if (settings_.rule.is_lazy()) kernels::catch_up_all(updater(), slots);
  if (settings_.averages) blend_into(average_);
  epoch_start_ = rows_;
}

/// The weights at row t count in proportion to t^2, so that the poor early ones fade.
void Descent::blend_into(Weights& average) const {
  if (rows_ == 0) return;
  const auto share =
      static_cast<float>(1 - std::pow(static_cast<double>(epoch_start_) / static_cast<double>(rows_), 3));

  float* mean = average.values.data();
  for (size_t i = 0; i < shape_.dense_size(); ++i) mean[i] += share * (dense_[i] - mean[i]);
  mean += shape_.dense_size();
  const size_t width = shape_.width;
  const size_t cell = planes() * width;
  const size_t slots = average.shape.slots;
  const float* sparse = sparse_.data();
  for (size_t slot = 0; slot < slots && width == 1; ++slot) mean[slot] += share * (sparse[slot * cell] - mean[slot]);
  for (size_t slot = 0; slot < slots && width > 1; ++slot) {
    for (size_t k = 0; k < width; ++k)
      mean[slot * width + k] += share * (sparse[slot * cell + k] - mean[slot * width + k]);
  }
}

Weights Descent::latest() const { return collect(false); }
Weights Descent::result() const { return collect(settings_.averages && rows_ > 0); }

Weights Descent::collect(bool averaged) const {
  // Settling penalties early would change the rounding of later steps, so a copy does it.
  std::optional<Descent> settled;
  if (settings_.rule.is_lazy()) kernels::catch_up_all(settled.emplace(*this).updater(), shape_.slots);
  const Descent& source = settled ? *settled : *this;

  Weights weights(shape_);
  std::copy_n(source.dense_.begin(), shape_.dense_size(), weights.values.begin());
  const size_t width = shape_.width;
  const size_t cell = planes() * width;
  float* out = weights.table().sparse;
  for (size_t slot = 0; slot < shape_.slots && width == 1; ++slot) out[slot] = source.sparse_[slot * cell];
  for (size_t slot = 0; slot < shape_.slots && width > 1; ++slot)
    std::copy_n(&source.sparse_[slot * cell], width, out + slot * width);
  if (averaged) {
    Weights average = average_;
    source.blend_into(average);
    std::ranges::copy(average.values, weights.values.begin());
  }
  return weights;
}

void Descent::extend(size_t slots, size_t averaged_slots) {
  if (settings_.averages) average_.extend(std::min(slots, averaged_slots));
  if (slots <= shape_.slots) return;
  shape_.slots = slots;
  shape_.check_size();
  extend_with_zeros(sparse_, slots * planes() * shape_.width);
  if (!is_fused()) extend_with_zeros(sparse_gradient_, slots * shape_.width);
}

void Descent::set_loss(const kernels::LossFunction& loss) {
  settings_.loss = loss;
  if (loss.width() == shape_.width) return;
  const size_t old_width = std::exchange(shape_.width, loss.width());
  shape_.check_size();
  for (Buffer<float>* cells : {&dense_, &sparse_, &dense_gradient_, &sparse_gradient_, &average_.values}) {
    *cells = widened(*cells, old_width, shape_.width);
  }
  average_.shape.width = shape_.width;
  mark_penalised();
}

/// Returns the factor that it applied.
float Descent::multiply(float* cell, size_t plane_size, float factor, float limit) const {
  for (size_t k = 0; k < shape_.width; ++k) {
    if (std::abs(cell[k]) * factor > limit) factor = std::max(1.0F, limit / std::abs(cell[k]));
  }
  for (size_t k = 0; k < shape_.width; ++k) {
    cell[k] *= factor;
    if (settings_.rule.follows_leader()) cell[kernels::kLeaderPlane * plane_size + k] *= factor;
  }
  return factor;
}

void Descent::multiply_column(size_t column, float factor, float limit) {
  factor = multiply(&dense_[column * shape_.width], shape_.dense_size(), factor, limit);
  for (size_t k = 0; k < shape_.width; ++k) average_.values[column * shape_.width + k] *= factor;
}

void Descent::multiply_slot(size_t slot, float factor, float limit) {
  factor = multiply(&sparse_[slot * planes() * shape_.width], shape_.width, factor, limit);
  for (size_t k = 0; k < shape_.width && slot < average_.shape.slots; ++k) average_.table().slot(slot)[k] *= factor;
}

void Descent::multiply_all(float factor) {
  for (size_t column = 0; column < shape_.columns; ++column) multiply_column(column, factor);
  for (size_t slot = 0; slot < shape_.slots; ++slot) multiply_slot(slot, factor);
}

void Descent::shift_intercept(float amount) {
  const size_t at = shape_.intercept();
  dense_[at] += amount;
  average_.values[at] += amount;
  if (!settings_.rule.follows_leader()) return;
  const float root = dense_[shape_.dense_size() + at] + std::sqrt(settings_.rule.prior);
  dense_[kernels::kLeaderPlane * shape_.dense_size() + at] -= amount * root;
}

void Descent::restore() {
  expect_well_formed(shape_.width == settings_.loss.width() && shape_.columns >= 1 &&
                     shape_.columns + shape_.slots < UINT32_MAX);
  expect_well_formed(dense_.size() == planes() * shape_.dense_size() && dense_gradient_.size() == shape_.dense_size());
  expect_well_formed(sparse_.size() >= shape_.slots * planes() * shape_.width && pending_ < settings_.batch_size);
  expect_well_formed(is_fused() || sparse_gradient_.size() >= shape_.slots * shape_.width);
  expect_well_formed(average_.shape.dense_size() == shape_.dense_size() && average_.shape.slots <= shape_.slots &&
                     epoch_start_ <= rows_);
  for (const uint32_t slot : touched_) expect_well_formed(slot < shape_.slots);
  mark_penalised();
}

}  // namespace schuss
