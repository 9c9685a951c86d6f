#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "data/batch.h"
#include "model/dataset.h"
#include "model/weights.h"

namespace schuss::test {

inline constexpr kernels::LossFunction kSquaredLoss{.kind = Loss::kSquared};
inline constexpr kernels::LossFunction kLogisticLoss{.kind = Loss::kLogistic};
inline constexpr kernels::LossFunction kSoftmaxLoss{.kind = Loss::kSoftmax, .outputs = 3};

float uniform(Random& random, float low, float high);
Weights random_weights(const Shape& shape, Random& random);
/// One that the loss accepts.
float random_label(const kernels::LossFunction& loss, Random& random);

struct RowRecipe {
  kernels::LossFunction loss;
  size_t count = 0;
  size_t columns = 1;  ///< With the intercept's.
  size_t slots = 0;    ///< A row has each with a chance of one in four.
  bool valued = true;
  bool weighted = false;
  bool offsets = false;
  uint64_t seed = 1;

  Shape shape() const { return {columns, loss.width(), slots}; }
};

/// The labels are noisy, and depend on the first feature.
Batch random_rows(const RowRecipe& recipe);
/// The same rows, by way of records.
Dataset dataset_of(const Batch& batch, ThreadPool& pool);

}  // namespace schuss::test
