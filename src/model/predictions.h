#pragma once

#include <cmath>

#include "kernels/loss.h"
#include "model/dataset.h"
#include "model/weights.h"

namespace schuss {

/// Scores beside their labels, for a bounded number of rows.
struct Predictions {
  Buffer<float> scores;
  Buffer<float> labels;
  Buffer<float> weights;

  kernels::Rows rows() const { return {.count = labels.size(), .labels = labels.data(), .weights = weights.data()}; }
  void append(const Predictions& other);
  /// The weighted mean, in which no row counts for more than `cap`.
  double mean_cost(const kernels::LossFunction& loss, float cap = INFINITY) const;

  void serialize(auto& archive) { archive(scores, labels, weights); }
};

Predictions predict(const Dataset& dataset, const Weights& weights, ThreadPool& pool);

}  // namespace schuss
