#pragma once

#include "optim/descent.h"
#include "train/penalty_search.h"

namespace schuss {

/// What a run on stored rows will do. A checkpoint keeps it, so that a resumed run need not search again.
struct Plan {
  Tuning tuning;
  double rate = 0;
  bool descends = true;      ///< By --method, which is not L-BFGS.
  bool stops_early = false;  ///< Validation decides the number of those passes.
  bool uses_lbfgs = false;   ///< Alone, or to finish after one pass of descent.
  uint64_t held_out = 0;     ///< The first rows of the sample, which descent leaves out until it has stopped.

  /// Throws Malformed unless a stored plan makes sense.
  void check(const kernels::LossFunction& loss, bool is_in_lbfgs) const;
  void serialize(auto& archive) { archive(tuning, rate, descends, stops_early, uses_lbfgs, held_out); }
};

/// Runs the searches that the options leave open. `known`, which may be null, is a model to go on from.
Plan make_plan(Session& session, Problem& problem, const ModelData* known);

/// A batch method sees no rows, so the slots of its factors or hidden units are given their random start here.
Weights starting_weights(const Problem& problem, const Options& options);

double lbfgs_tolerance(const Options& options, const Problem& problem, const Plan& plan);
DescentSettings descent_settings(const Session& session, const Problem& problem, const Plan& plan);

}  // namespace schuss
