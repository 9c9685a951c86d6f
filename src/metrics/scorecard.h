#pragma once

#include <vector>

#include "features/target.h"
#include "kernels/rows.h"
#include "metrics/ranking.h"
#include "schuss/results.h"

namespace schuss {

/// Sums from which the metrics of a model and of its constant baseline follow.
class Scorecard {
 public:
  /// Refers to the target.
  explicit Scorecard(const Target& target);

  /// Reads only the labels and weights of the rows.
  void add(const kernels::Rows& rows, const float* scores);
  void merge(const Scorecard& other);
  Evaluation result();

  void serialize(auto& archive) { archive(rows_, weight_, label_sum_, label_squares_, model_, baseline_, ranking_); }

 private:
  struct Sums {
    double cost = 0;
    double log_loss = 0;
    double correct = 0;
    double squared_error = 0;
    double absolute_error = 0;

    void merge(const Sums& other);
    void serialize(auto& archive) { archive(cost, log_loss, correct, squared_error, absolute_error); }
  };

  void add_softmax_baseline(const kernels::Rows& rows);
  void add_errors(const kernels::Rows& rows, const float* scores, Sums& sums) const;

  const Target& target_;
  kernels::LossFunction loss_;
  std::vector<float> baseline_scores_;
  uint64_t rows_ = 0;
  double weight_ = 0;
  double label_sum_ = 0;
  double label_squares_ = 0;
  Sums model_;
  Sums baseline_;
  Ranking ranking_;
  Buffer<float> scores_;
  Buffer<float> costs_;
};

}  // namespace schuss
