#pragma once

#include <cstdint>
#include <vector>

#include "kernels/update.h"
#include "model/random_start.h"
#include "model/scores.h"
#include "model/weights.h"
#include "optim/network_steps.h"

namespace schuss {

struct DescentSettings {
  kernels::LossFunction loss;
  kernels::UpdateRule rule;
  uint64_t batch_size = 1;
  bool averages = false;

  /// The fewest rows between two visits to all weights, which average them and settle their penalties.
  uint64_t epoch_rows = 16;
  uint64_t seed = 0;   ///< For the first values of factors and hidden units.
  size_t threads = 1;  ///< For a network's steps. They do not change the result.
};

/// The one loop: score some rows, turn their errors into a gradient, step. A step takes one row in stochastic descent
/// and `batch_size` rows in mini-batch descent; for batch descent the caller sums the gradient over all rows.
/// The result does not depend on how the rows are cut into calls.
class Descent {
 public:
  Descent(const DescentSettings& settings, const Weights& start);

  /// Writes the scores that each row had before the step that used it.
  void learn(const kernels::Rows& rows, float* scores);
  /// The scores that each of these rows would get if it were learned next. Leaves the descent as it was.
  void score(const kernels::Rows& rows, float* scores);
  /// Steps with the rows of an unfinished mini-batch.
  void finish_step();
  /// One step along a mean gradient, which it leaves zero.
  void step(Weights& gradient);
  /// Makes an adaptive rule as cautious as if it had seen rows like these `times` times. Changes no weight.
  void gain_confidence(const kernels::Rows& rows, double times);
  /// The same, from the root of each weight's sum of squared gradients, which it leaves zero.
  void gain_confidence(Weights& root_squares);

  /// Neither changes the course of the descent.
  Weights latest() const;
  /// Averaged over the later part of the run if the settings say so.
  Weights result() const;

  const DescentSettings& settings() const { return settings_; }
  const Shape& shape() const { return shape_; }
  uint64_t rows() const { return rows_; }

  // A stream brings new features and classes, and outgrows its scales.
  /// Slots from `averaged_slots` on hold rare features, which gain nothing from averaging.
  void extend(size_t slots, size_t averaged_slots = SIZE_MAX);
  /// New outputs start at zero, and a single one becomes the first of several. The caller checks their size.
  void set_loss(const kernels::LossFunction& loss);
  /// These two stop short of making a weight larger than `limit`.
  void multiply_column(size_t column, float factor, float limit = INFINITY);
  void multiply_slot(size_t slot, float factor, float limit = INFINITY);
  void multiply_all(float factor);
  void shift_intercept(float amount, size_t output = 0);

  // For merge.h, where copies of a descent learn for it.
  kernels::Updater updater();
  /// All state that belongs to no weight.
  Buffer<float>& running_means() { return factor_fields_; }
  void count_rows(uint64_t rows);
  void rewind_rows() { rows_ = epoch_start_ = random_start_end_; }

  // For a GPU, which steps on a copy of the dense block.
  float* dense_average() { return average_.values.data(); }
  float step_scale(uint64_t rows) const;
  /// Counts a step's rows. Where that ends an epoch, returns the share by which an average must move, and else 0.
  float count_step(uint64_t rows);

  /// Only the state: the settings must be the same, and the shape apart from its slots.
  void serialize(auto& archive) {
    const Shape expected = shape_.without_slots();
    archive(shape_, dense_, sparse_, dense_gradient_, sparse_gradient_, touched_, pending_, clock_, rows_, epoch_start_,
            average_, network_, random_start_end_, factor_fields_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) restore(expected);
  }

 private:
  static constexpr uint64_t kRandomStartRows = 16384;

  bool is_fused() const;
  bool is_network() const { return shape_.kind == ModelKind::kMlp; }
  bool keeps_gradient() const { return !is_fused() && !is_network(); }
  size_t planes() const { return settings_.rule.planes(); }
  kernels::Table<float> gradient() { return {dense_gradient_.data(), sparse_gradient_.data(), shape_.width, 1}; }
  SetWeight weight_setter(size_t plane_size) const;
  NetworkSteps::Context network_context() { return {shape_, settings_.loss, updater(), settings_.threads}; }

  void learn_row_by_row(const kernels::Rows& rows, float* scores);
  void learn_classes_row_by_row(const kernels::Rows& rows, float* scores);
  void learn_within_step(const kernels::Rows& rows, float* scores);
  uint64_t epoch_end() const;

  void blend_into(Weights& average, float share) const;
  Weights collect(bool averaged) const;
  void multiply_weight(float* weight, size_t plane_size, float factor) const;
  float multiply(float* cell, size_t plane_size, float factor, float limit) const;
  void mark_penalised();
  void restore(const Shape& expected);

  DescentSettings settings_;
  Shape shape_;
  Buffer<float> dense_;   // [plane][column][width]
  Buffer<float> sparse_;  // [slot][plane][width], with room to grow
  Buffer<float> penalised_;
  kernels::Clock clock_;

  Buffer<float> dense_gradient_;
  Buffer<float> sparse_gradient_;
  Buffer<uint32_t> touched_;
  uint64_t pending_ = 0;  // rows in the gradient
  ModelPass pass_;
  Buffer<float> slopes_;
  Buffer<float> factor_sums_;
  Buffer<float> factor_fields_;
  Buffer<float> saved_cells_;
  NetworkSteps network_;
  uint64_t random_start_end_ = 0;  // up to this row, slots get random factors or units when they first occur

  uint64_t rows_ = 0;
  uint64_t epoch_start_ = 0;
  Weights average_;
};

}  // namespace schuss
