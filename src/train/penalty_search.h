#pragma once

#include <vector>

#include "model/predictions.h"
#include "optim/lbfgs.h"
#include "train/problem.h"

namespace schuss {

/// A chosen penalty is rounded, so that it can be typed again.
double two_digits(double value);

/// The loss as L-BFGS needs it, with any corner rounded off.
kernels::LossFunction smooth_loss(const Target& target);
/// For the problem's current scaling.
SecondMoments second_moments(const Problem& problem, ThreadPool& pool);
Preconditioner preconditioner_for(const SecondMoments& moments, const Target& target, Penalty penalty);

struct Tuning {
  Penalty penalty;
  Scaling scaling = Scaling::kNone;
  Predictions held_out;  ///< Under that choice, each by a fit that had not seen the row. Empty for very few rows.
  std::optional<Weights> nearby;  ///< One of those fits, if it saw most rows.

  void serialize(auto& archive) { archive(penalty, scaling, held_out, nearby); }
};

/// Solves the problem exactly on part of the rows and scores it on others, to choose the L2 penalty (unless one is
/// given) and, if `may_rescale`, whether to hold back heavy tails or to weight counts as words. Leaves the problem with
/// the chosen scaling.
Tuning search_penalty(Session& session, Problem& problem, bool may_rescale);

}  // namespace schuss
