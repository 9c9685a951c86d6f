#pragma once

#include "data/batch.h"
#include "model/predictions.h"
#include "train/model_data.h"

namespace schuss {

/// Measures what a trace cannot show: how far noise keeps the steps from the minimum, and whether the weights have
/// yet to grow. `on_sample` has the scores of `sample`. The model must have its settings and spreads.
Symptoms examine(const ModelData& model, const Batch& sample, const Predictions& on_sample, const Predictions& judged);

}  // namespace schuss
