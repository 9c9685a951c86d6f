#pragma once

#include <string>
#include <vector>

#include "schuss/results.h"
#include "train/model_data.h"

namespace schuss {

// Knots and crosses in the user's terms.

/// The curve of each number that has knots, in a linear model. `unit` is that of the score.
std::vector<NumberCurve> curves_of(const ModelData& model, double unit);

struct CrossedFeature {
  std::string name;
  uint32_t slot;
  double factor;  ///< From the units of the name to those of the weight.
  bool hashed;
};

/// Every cell of a small cross, and of a larger one those that its earliest levels make, which are the common ones.
std::vector<CrossedFeature> crossed_features(const ModelData& model);

}  // namespace schuss
