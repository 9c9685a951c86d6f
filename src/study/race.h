#pragma once

#include "schuss/studies.h"
#include "train/problem.h"

namespace schuss {

/// Runs the descents one after another, and stops the clock to measure each on the same validation rows.
Comparison race(Session& session, Problem& problem, const std::vector<Options>& descents);

}  // namespace schuss
