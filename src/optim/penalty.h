#pragma once

#include "model/weights.h"

namespace schuss {

/// l1 |w|_1 + l2 / 2 |w|^2, over all weights but the intercept and the biases.
struct Penalty {
  double l1 = 0;
  double l2 = 0;

  double value(const Weights& weights) const;
  /// Calls visit(first, end) for each stretch of penalised weights.
  static void for_each_stretch(const Shape& shape, const auto& visit) {
    for (size_t l = 0; l < shape.layers(); ++l) visit(shape.layer(l).offset, shape.layer(l).bias());
    visit(shape.dense_size(), shape.size());
  }

  void serialize(auto& archive) { archive(l1, l2); }
};

}  // namespace schuss
