#pragma once

// A search over settings and models on one parse. docs/models.md gives the method.

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "schuss/schuss.h"

namespace schuss {

/// One line of a leaderboard: a run of train().
struct Candidate {
  enum class Fate : uint8_t { kFinished, kDropped, kOutOfTime, kFailed };

  std::vector<Setting> settings;  ///< The options that it adds to those given. Empty for the default run.
  std::optional<double> hold_out;
  Fate fate = Fate::kFinished;
  std::string reason;               ///< Why it did not finish.
  double loss = NAN;                ///< The mean over the folds. NaN unless it finished.
  std::vector<double> fold_losses;  ///< What train() reports with this --hold-out and each --fold.
  uint64_t rows = 0;                ///< Learned from, in one fold.
  double seconds = 0;
  double ended = 0;      ///< Seconds after the start of the search.
  uint64_t company = 1;  ///< The candidates that shared its passes and its seconds.
};

struct Leaderboard {
  std::vector<Candidate> candidates;  ///< By rising loss. Those that did not finish come last.
  size_t best = 0;                    ///< The first that is surely no worse than the default run.
  std::optional<size_t> default_run;  ///< Left out where --rates names the candidates.
  /// The options that, added to those given, make train() give the model. Those of the best, with its --hold-out if
  /// time did not allow for learning all rows.
  std::vector<Setting> settings;
  Options given;  ///< The options that train() takes, of those given.
  std::vector<std::string> paths;

  std::string metric;  ///< That of the losses.
  uint64_t judged_rows = 0;
  std::string finding;
  Summary summary;  ///< Of the run that made the model, with the seconds and the warnings of the whole search.
};

struct Tuned {
  Model model;
  Leaderboard leaderboard;
};

/// Searches what the options leave open, within options.time. Saves the model too if options.output is set.
Tuned tune(const Data& data, const Options& options, const Observer& observer = {});

}  // namespace schuss
