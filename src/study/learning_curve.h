#pragma once

#include "schuss/studies.h"
#include "train/problem.h"

namespace schuss {

LearningCurve learning_curve(Session& session, Problem& problem);

}  // namespace schuss
