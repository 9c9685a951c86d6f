#pragma once

#include "model/predictions.h"
#include "train/model_data.h"

namespace schuss {

/// ROC, calibration and confusion for classes, and residuals for amounts. Each is bounded in size.
VerdictDetail detail_of(const Predictions& predictions, const ModelData& model);

}  // namespace schuss
