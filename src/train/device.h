#pragma once

#include <memory>

#include "model/objective.h"
#include "train/problem.h"

namespace schuss {

/// The objective over some of the problem's rows, on the processor that --device names.
std::unique_ptr<Objective> objective_on_device(Session& session, const Problem& problem, const Dataset& rows,
                                               const kernels::LossFunction& loss);

}  // namespace schuss
