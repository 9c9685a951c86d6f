#pragma once

// In all of these, a row of scores is padded to a multiple of kLanes.

#include <span>

#include "kernels/loss.h"

namespace schuss::kernels {

/// costs_and_slopes() for softmax loss.
double softmax_loss(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs,
                    float* row_slopes);

/// The first class with the highest score.
size_t likeliest(const float* scores, size_t classes);

/// Writes one probability for each class.
void softmax(const float* scores, std::span<float> probabilities);
void softmax(const float* scores, std::span<double> probabilities);

}  // namespace schuss::kernels
