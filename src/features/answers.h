#pragma once

// What scores mean to the user. Every way of predicting goes through these.

#include <cmath>
#include <span>

#include "features/target.h"

namespace schuss {

/// For every loss of amounts but Poisson's.
inline double linear_amount_of(const Target& target, double origin, float score, float scale) {
  return double{score} * scale + (origin + target.centre);
}

/// In the label's units. `origin` is that of the label's column.
inline double amount_of(const Target& target, double origin, float score, float scale) {
  return target.loss == Loss::kPoisson ? target.mean_of(score) * scale : linear_amount_of(target, origin, score, scale);
}
inline double amount_of(const Target& target, double origin, float score) {
  return amount_of(target, origin, score, target.scale);
}

/// Writes one probability for each class, and returns the likeliest class.
template <class Float>
size_t probabilities_of(const Target& target, const float* scores, std::span<Float> probabilities) {
  const size_t best = target.best_class(scores);
  if (target.loss == Loss::kSoftmax) {
    kernels::softmax(scores, probabilities);
    return best;
  }
  const Float odds = std::exp(-std::abs(*scores * target.sharpness));  // against the likelier class
  const Float likelier = 1 / (1 + odds);
  probabilities[best] = likelier;
  probabilities[1 - best] = odds * likelier;
  return best;
}

}  // namespace schuss
