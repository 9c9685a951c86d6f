#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "features/classes.h"
#include "kernels/softmax.h"

namespace schuss {

/// What a model predicts, and how its scores relate to the user's labels.
struct Target {
  Loss loss = Loss::kSquared;
  float loss_parameter = 0;
  Classes classes;
  /// An amount is learned as (label - origin - centre) / scale, where the origin is the column's.
  float centre = 0;
  float scale = 1;
  float sharpness = 1;  ///< The log odds of a hinge model are its score times this.
  /// The best constant: a score for amounts, and the share of each class for classes.
  std::vector<double> baseline;

  bool has_classes() const { return takes_classes(loss); }
  kernels::LossFunction loss_function() const {
    return {.kind = loss,
            .outputs = loss == Loss::kSoftmax ? std::max<size_t>(2, classes.size()) : 1,
            .parameter = loss_parameter};
  }
  /// A cost in the label's units, for each unit of cost on the learned scale.
  double cost_unit() const { return cost_unit(scale); }
  double cost_unit(double of_scale) const {
    return loss == Loss::kSquared || loss == Loss::kHuber ? of_scale * of_scale : of_scale;
  }
  size_t best_class(const float* scores) const {
    if (loss != Loss::kSoftmax) return *scores > 0 ? 1 : 0;
    return kernels::likeliest(scores, classes.size());
  }
  /// The amount that a score predicts, on the learned scale.
  double mean_of(float score) const { return loss == Loss::kPoisson ? std::exp(double{score}) : score; }
  /// The baseline as a row of scores.
  std::vector<float> baseline_scores() const;

  /// Throws Malformed unless a stored target makes sense. That of a stream may have one class so far.
  void check() const;
  void serialize(auto& archive) { archive(loss, loss_parameter, classes, centre, scale, sharpness, baseline); }
};

/// How the labels and weights of one run's records become those of a batch.
struct LabelCoding {
  std::vector<float> class_of_code{0};  ///< Codes count from 1.
  std::vector<float> weight_of_code;    ///< Empty without class weights.
  float weight_factor = 1;
  float low = -INFINITY;  ///< Amounts are held within these bounds.
  float high = INFINITY;

  /// Throws Malformed unless a stored coding suits the target.
  void check(const Target& target) const;
  void serialize(auto& archive) { archive(class_of_code, weight_of_code, weight_factor, low, high); }
};

}  // namespace schuss
