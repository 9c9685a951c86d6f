#pragma once

#include "data/pass_order.h"
#include "model/predictions.h"
#include "train/problem.h"

namespace schuss {

/// Parts a problem's rows into those to learn from and those to validate on: the file of --validate, or else the
/// first rows of the random sample.
struct HoldOut {
  Records validation;
  Records training_sample;  ///< The training rows of lowest rank, in a random order. All of them, if there are few.
  RankRange training_range;
  uint64_t training_rows = 0;
};

/// Holds out at most one row in `one_in`. Throws if the rows are too few to study.
HoldOut hold_out(const Problem& problem, size_t one_in);

/// The loss of each row in the label's units. A class that the fit never saw counts as very unlikely, not impossible.
Buffer<float> row_losses(const Predictions& predictions, const Target& target);

/// The part of a study's result that tells of its input. Takes the session's summary.
Summary describe_input(Session& session, const Problem& problem, Records validation);

}  // namespace schuss
