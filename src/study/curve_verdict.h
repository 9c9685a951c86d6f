#pragma once

#include "metrics/estimate.h"
#include "schuss/studies.h"

namespace schuss {

/// Answers from the points of a curve. `last_gain` is the fall of the validation loss between the last two.
void add_verdict(Estimate last_gain, LearningCurve& curve);

}  // namespace schuss
