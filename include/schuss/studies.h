#pragma once

// Questions that take many fits on one parse. Losses are means on rows that the fit has not seen, in the label's
// units and without the penalty. docs/convergence.md gives the methods.

#include <optional>
#include <string>
#include <vector>

#include "schuss/schuss.h"

namespace schuss {

struct CurvePoint {
  uint64_t rows = 0;
  uint64_t fits = 0;  ///< On different samples of that size.
  double train_loss = 0;
  double train_error = 0;  ///< Standard errors.
  double validation_loss = 0;
  double validation_error = 0;
};

struct LearningCurve {
  Summary input;                   ///< What tells of the rows, the validation rows and the baseline.
  std::vector<CurvePoint> points;  ///< By growing size.
  bool more_data_helps = false;    ///< Variance is the limit, not bias.
  uint64_t fewest_rows = 0;        ///< From this point on, the validation loss is within 1% of the last.
  std::string finding;
  std::string enough;  ///< `fewest_rows` in words.
  std::string advice;
};

/// Learns from nested random samples, from a few rows up to all that are not held out.
LearningCurve curve(const Data& data, const Options& options, const Observer& observer = {});

struct RacePoint {
  double passes = 0;
  double seconds = 0;  ///< Of descent alone.
  double loss = 0;
};

struct Contestant {
  std::string name;
  Method method = Method::kSgd;
  uint64_t batch_size = 1;
  double rate = 0;
  bool diverged = false;
  std::vector<RacePoint> points;
  double loss_after_one_pass = 0;    ///< NaN if it diverged before.
  std::optional<RacePoint> at_mark;  ///< The first point within 0.1% of the mark, or below it.
};

struct Comparison {
  Summary input;  ///< As in a learning curve.
  std::vector<Contestant> contestants;
  double mark = 0;  ///< The lowest loss after one pass: of the mini-batch descents, if there are any.
  std::string finding;
  std::string advice;
};

/// Runs one descent for each of options.batch_sizes and options.rates, on the same rows.
Comparison compare(const Data& data, const Options& options, const Observer& observer = {});

}  // namespace schuss
