#pragma once

// The end of every run: the verdict on the model, and the summary.

#include "features/featuriser.h"
#include "features/survey.h"
#include "model/predictions.h"
#include "train/session.h"

namespace schuss {

/// The rows that a model can be judged on. The first of these that is not empty serves: validation, held-out, sample.
struct Evidence {
  const Survey& survey;
  const LabelCoding& coding;
  Records validation;
  Predictions held_out;
};

/// Completes the model, and puts its metrics and any warnings into the summary. Throws Divergence for a model that is
/// far worse than none.
void judge(Session& session, const Evidence& evidence, ModelData& model);

/// The factor that makes hinge scores the best log odds.
float fit_sharpness(const Predictions& predictions);

void measure_spreads(const Batch& sample, ModelData& model);

/// The parts of the summary that a run has even if it diverged.
void summarise_run(Session& session, const ModelData& model, const CostMonitor& monitor, const Batch& sample);

}  // namespace schuss
