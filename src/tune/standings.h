#pragma once

#include <mutex>
#include <vector>

#include "tune/trial.h"

namespace schuss {

/// The candidates so far, and the one to keep. Safe on many threads.
class Standings {
 public:
  explicit Standings(Options given) : given_(std::move(given)) {}

  SharedTrial add(Trial trial, double seconds);
  /// The trial that others must surely be no worse than, from now on. It has been added.
  void set_default(const SharedTrial& trial);

  /// Null until a trial has finished.
  SharedTrial best() const;
  /// The last that was best and has a model. Null until there is one.
  SharedTrial best_with_model() const;
  /// The lines, their order and the finding.
  Leaderboard leaderboard() const;

 private:
  void offer(const SharedTrial& trial, size_t line);

  Options given_;
  mutable std::mutex mutex_;
  std::vector<Candidate> lines_;
  SharedTrial default_;
  SharedTrial best_;
  SharedTrial best_with_model_;
  size_t default_line_ = 0;
  size_t best_line_ = 0;
};

/// The options that the second has beyond the first.
std::vector<Setting> added_settings(const Options& given, const Options& options);

}  // namespace schuss
