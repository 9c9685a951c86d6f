#pragma once

#include <array>
#include <cstdint>

#include "base/archive.h"
#include "base/buffer.h"
#include "kernels/loss.h"
#include "model/weights.h"

namespace schuss {

/// Follows what changes faster than a descent with shrinking steps can. Seven linear corrections to the descent's
/// scores learn side by side, each at its own constant rate. They are mixed with the scores as they are by their recent
/// loss, so on steady data they get no say. While they gain nothing they sleep, and cost nothing.
class DriftTracker {
 public:
  DriftTracker() = default;
  /// `columns` counts the dense ones. It sleeps through the first `idle_rows`.
  DriftTracker(size_t columns, bool has_slots, const kernels::LossFunction& loss, uint64_t idle_rows);

  /// Corrects each row's scores, then learns from the row. Returns false if it slept through all.
  bool follow(const kernels::LossFunction& loss, const kernels::Rows& rows, float* scores);
  /// Corrects them as follow() would for the first.
  void correct(const kernels::LossFunction& loss, const kernels::Rows& rows, float* scores);

  // For when a stream outgrows its scales
  void multiply_column(size_t column, float factor);
  void multiply_all(float factor);

  bool is_awake() const { return sleep_left_ == 0; }
  void wake();
  /// Whether the corrections have lowered the loss of late.
  bool is_gaining() const;
  /// Whether the descent has clearly fallen behind even a slow correction, which a model should then keep.
  bool has_lasting_gain() const;
  /// Adds that correction to the latest weights of a linear model.
  void add_lasting_gain(Weights& weights) const;

  /// Throws Malformed unless a stored tracker was made with these.
  void check_suits(size_t columns, bool has_slots, const kernels::LossFunction& loss) const {
    expect_well_formed(columns_ == columns && has_slots_ == has_slots && outputs_ == loss.outputs);
  }
  void serialize(auto& archive) {
    archive(columns_, has_slots_, outputs_, weights_, regrets_, typical_cost_, typical_length_, rows_awake_, trial_end_,
            sleep_left_, last_sleep_, own_cost_, rate_costs_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) check();
  }

 private:
  static constexpr size_t kRates = kernels::kLanes;

  bool has_features() const;
  size_t buckets() const;
  size_t weight_count() const;
  size_t best_slow_rate() const;
  void check() const;
  size_t intercept() const;
  kernels::Table<float> table();
  float take_row(const kernels::Rows& rows, size_t row);
  float score_row(const kernels::LossFunction& loss, const kernels::Rows& rows, size_t row, float* scores);
  void learn_row(const kernels::LossFunction& loss, const kernels::Rows& rows, size_t row, float length);
  void review();

  uint64_t columns_ = 0;
  bool has_slots_ = false;
  uint64_t outputs_ = 0;
  Buffer<float> weights_;                         // [dense columns, buckets of slots][output][rate]
  Buffer<float> regrets_ = zeros<float>(kRates);  // fading sums of each rate's cost over that of the mix
  float typical_cost_ = 0;
  float typical_length_ = 0;  // of a row, squared

  uint64_t rows_awake_ = 0;
  uint64_t trial_end_ = 0;
  uint64_t sleep_left_ = 0;
  uint64_t last_sleep_ = 0;
  float own_cost_ = 0;  // sums that fade over some thousand rows
  Buffer<float> rate_costs_ = zeros<float>(kRates);

  kernels::Rows row_;
  std::array<uint32_t, 2> row_starts_{};
  Buffer<uint32_t> row_slots_;
  Buffer<float> by_output_;
  Buffer<float> new_intercepts_;
  // One row for each rate, and one for the mix
  Buffer<float> scores_;
  Buffer<float> slopes_;
  Buffer<float> labels_ = zeros<float>(2 * kRates);
  Buffer<float> costs_ = zeros<float>(2 * kRates);
  Buffer<float> shares_ = zeros<float>(kRates);
};

}  // namespace schuss
