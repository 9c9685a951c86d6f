#include "optim/descent.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/archive.h"
#include "kernels/factors.h"
#include "kernels/linear.h"
#include "optim/epochs.h"

namespace schuss {

Descent::Descent(const DescentSettings& settings, const Weights& start)
    : settings_(settings),
      shape_(start.shape.without_slots()),
      dense_(zeros<float>(planes() * shape_.dense_size())),
      dense_gradient_(zeros<float>(shape_.dense_size())),

      average_(shape_) {
  if (!shape_.is_linear()) random_start_end_ = kRandomStartRows;
  mark_penalised();
  extend(start.shape.slots, 0);
  const SetWeight set_dense = weight_setter(shape_.dense_size());
  for (size_t i = 0, size = shape_.dense_size(); i < size; ++i) {
    if (start.values[i] != 0) set_dense(&dense_[i], start.values[i]);
  }
  const size_t width = shape_.width;
  const SetWeight set_sparse = weight_setter(width);
  const float* values = start.view().sparse;
  for (size_t slot = 0; slot < shape_.slots; ++slot) {
    for (size_t k = 0; k < width; ++k, ++values) {
      // Zeros leave the pages of a new table untouched.
      if (*values != 0) set_sparse(&sparse_[slot * planes() * width + k], *values);
    }
  }
}

SetWeight Descent::weight_setter(size_t plane_size) const {
  if (!settings_.rule.follows_leader()) return set_plainly;
  // FTRL derives its weights, so it must be given the sums that they come from.
  return [plane_size, root = std::sqrt(settings_.rule.prior)](float* weight, float value) {
    *weight = value;
    weight[kernels::kLeaderPlane * plane_size] = -(root + weight[plane_size]) * value;
  };
}

void Descent::mark_penalised() {
  penalised_.assign(shape_.dense_size(), 1);
  for (size_t l = 0; l < shape_.layers(); ++l)
    std::fill_n(&penalised_[shape_.layer(l).bias()], shape_.layer(l).width, 0);
}

kernels::Updater Descent::updater() {
  return {settings_.rule,
          &clock_,
          {dense_.data(), sparse_.data(), shape_.width, planes()},
          shape_.dense_size(),
          penalised_.data()};
}

bool Descent::is_fused() const {
  if (settings_.batch_size > 1 || is_network()) return false;
  // Under inertia a slot that comes twice in a row must take one step, along the sum.
  return shape_.is_linear() ? !settings_.rule.has_inertia() || shape_.slots <= 1 : shape_.score_width() == 1;
}

void Descent::learn(const kernels::Rows& rows, float* scores) {
  for (size_t done = 0; done < rows.count;) {
    uint64_t room = is_fused() ? epoch_end() - rows_ : settings_.batch_size - pending_;
    const bool starts_slots = rows_ < random_start_end_;
    if (starts_slots) room = std::min(room, random_start_end_ - rows_);
    const kernels::Rows part = rows.slice(done, std::min<uint64_t>(room, rows.count - done));
    if (starts_slots) randomise_slots(shape_, settings_.seed, part, updater().table, weight_setter(shape_.width));
    float* part_scores = scores + done * shape_.score_width();
    if (is_fused()) {
      learn_row_by_row(part, part_scores);
    } else if (is_network() && part.count == settings_.batch_size) {
      network_.step(network_context(), part, step_scale(part.count), part_scores);
    } else {
      learn_within_step(part, part_scores);
    }
    done += part.count;
    if (pending_ == settings_.batch_size) finish_step();
    count_rows(part.count);
  }
}

void Descent::score(const kernels::Rows& rows, float* scores) {
  const kernels::Updater state = updater();
  const bool starts_slots = rows_ < random_start_end_;
  if (!settings_.rule.is_lazy() && !starts_slots) return pass_.forward(shape_, state.table.view(), rows, scores);

  // Paying a penalty early would change the rounding of later steps, so the cells are put back afterwards.
  kernels::Updater stale = state;
  if (is_network() || !settings_.rule.is_lazy()) stale.dense_end = 0;
  const size_t dense_floats = stale.dense_end == 0 ? 0 : dense_.size();
  const size_t cell = planes() * shape_.width;
  const std::span<const uint32_t> slots = rows.all_slots();
  float* saved = std::copy_n(dense_.data(), dense_floats, scratch(saved_cells_, dense_floats + slots.size() * cell));
  for (size_t i = 0; i < slots.size(); ++i) std::copy_n(state.table.slot(slots[i]), cell, saved + i * cell);
  if (starts_slots) randomise_slots(shape_, settings_.seed, rows, state.table, weight_setter(shape_.width));
  kernels::catch_up(stale, slots);
  pass_.forward(shape_, state.table.view(), rows, scores);
  std::copy_n(saved_cells_.data(), dense_floats, dense_.data());
  for (size_t i = 0; i < slots.size(); ++i) std::copy_n(saved + i * cell, cell, state.table.slot(slots[i]));
}

void Descent::learn_row_by_row(const kernels::Rows& rows, float* scores) {
  if (shape_.score_width() > 1) return learn_classes_row_by_row(rows, scores);
  if (shape_.is_linear()) return kernels::descend(updater(), settings_.loss, rows, scores);
  factor_fields_.resize(2 * kernels::kFactorFields * shape_.width, 0);
  kernels::descend_factors(updater(), shape_.factors(), settings_.loss, rows, scores,
                           scratch(factor_sums_, shape_.width), factor_fields_.data());
}

void Descent::learn_classes_row_by_row(const kernels::Rows& rows, float* scores) {
  const kernels::Updater state = updater();
  float* slopes = scratch(slopes_, shape_.width);
  for (size_t r = 0; r < rows.count; ++r, scores += shape_.width) {
    const kernels::Rows row = rows.slice(r, 1);
    if (settings_.rule.is_lazy()) kernels::catch_up(state, row.all_slots());
    kernels::score(row, state.table.view(), scores);
    kernels::slopes(settings_.loss, row, scores, slopes);
    kernels::step_row(state, row, slopes);
  }
}

void Descent::learn_within_step(const kernels::Rows& rows, float* scores) {
  pending_ += rows.count;
  if (is_network()) return network_.add(network_context(), rows, scores);
  const kernels::Updater state = updater();
  const std::span<const uint32_t> slots = rows.all_slots();
  if (settings_.rule.is_lazy()) kernels::catch_up(state, slots);
  pass_.forward(shape_, state.table.view(), rows, scores);
  pass_.backward(shape_, state.table.view(), settings_.loss, rows, scores, gradient());
  touched_.resize(touched_.size() + slots.size());
  std::ranges::copy(slots, touched_.data() + touched_.size() - slots.size());
}

float Descent::step_scale(uint64_t rows) const {
  // The adaptive rules would take the noisier mean of a short last batch for a steeper slope.
  return 1 / static_cast<float>(settings_.rule.is_adaptive() ? settings_.batch_size : rows);
}

void Descent::finish_step() {
  if (pending_ == 0) return;
  const float scale = step_scale(std::exchange(pending_, 0));
  if (is_network()) return network_.step_with_added(network_context(), scale);
  if (settings_.rule.has_inertia()) {
    std::ranges::sort(touched_);
    touched_.resize(touched_.size() - std::ranges::unique(touched_).size());
  }
  kernels::step(updater(), gradient(), scale, touched_);
  touched_.clear();
}

void Descent::step(Weights& gradient) {
  touched_.resize(shape_.slots);
  std::iota(touched_.begin(), touched_.end(), 0);
  kernels::step(updater(), gradient.table(), 1, touched_);
  touched_.clear();
  kernels::catch_up_all(updater(), shape_.slots);
}

void Descent::gain_confidence(const kernels::Rows& rows, double times) {
  if (!settings_.rule.is_adaptive()) return;
  // At a rate of 0 only the squared gradients add up.
  Buffer<float> weights(rows.count);
  for (size_t r = 0; r < rows.count; ++r) weights[r] = rows.weight(r) * static_cast<float>(std::sqrt(times));
  kernels::Rows heavy = rows;
  heavy.weights = weights.data();
  Buffer<float> scores(rows.count * shape_.score_width());
  const double rate = std::exchange(settings_.rule.rate, 0);
  learn(heavy, scores.data());
  finish_step();
  settings_.rule.rate = rate;
  clock_ = {};
  rows_ = epoch_start_ = 0;
}

void Descent::gain_confidence(Weights& root_squares) {
  if (!settings_.rule.is_adaptive()) return;
  const double rate = std::exchange(settings_.rule.rate, 0);
  step(root_squares);
  settings_.rule.rate = rate;
  clock_ = {};
}

uint64_t Descent::epoch_end() const {
  const uint64_t fewest_rows = std::max<uint64_t>(settings_.epoch_rows, settings_.loss.outputs);  // one of each class
  return end_of_epoch(epoch_start_, fewest_rows, shape_.slots > 1 || is_network());
}

float Descent::count_step(uint64_t rows) {
  rows_ += rows;
  return pending_ == 0 && rows_ >= epoch_end() ? share_of_epoch(std::exchange(epoch_start_, rows_), rows_) : 0;
}

void Descent::count_rows(uint64_t rows) {
  const float share = count_step(rows);
  if (share == 0) return;
  // FTRL needs no settling, and is brought up to date only for the average.
  const size_t slots = !settings_.rule.follows_leader() ? shape_.slots : average_.shape.slots;
  if (settings_.rule.is_lazy()) kernels::catch_up_all(updater(), slots);
  if (settings_.averages) blend_into(average_, share);
}

void Descent::blend_into(Weights& average, float share) const {
  float* mean = average.values.data();
  const size_t dense_size = shape_.dense_size();
  for (size_t i = 0; i < dense_size; ++i) mean[i] += share * (dense_[i] - mean[i]);
  mean += dense_size;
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
    source.blend_into(average, share_of_epoch(epoch_start_, rows_));
    std::ranges::copy(average.values, weights.values.begin());
  }
  return weights;
}

void Descent::restore(const Shape& expected) {
  shape_.check();
  expect_well_formed(shape_.without_slots() == expected && average_.shape.without_slots() == expected);
  network_.check(shape_);
  expect_well_formed(network_.added() == (is_network() ? pending_ : 0));
  expect_well_formed(dense_.size() == planes() * shape_.dense_size() && dense_gradient_.size() == shape_.dense_size());
  expect_well_formed(sparse_.size() >= shape_.slots * planes() * shape_.width && pending_ < settings_.batch_size);
  expect_well_formed(!keeps_gradient() || sparse_gradient_.size() >= shape_.slots * shape_.width);
  expect_well_formed(average_.shape.slots <= shape_.slots && epoch_start_ <= rows_ && rows_ < UINT64_MAX / 4);
  for (const uint32_t slot : touched_) expect_well_formed(slot < shape_.slots);
  mark_penalised();
}

}  // namespace schuss
