#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "optim/side_by_side_descent.h"
#include "train/problem.h"
#include "tune/trial.h"

namespace schuss {

/// What a trial may use.
struct Allowance {
  size_t threads = 1;
  const std::atomic<bool>* stop = nullptr;  ///< Ends the search, by Interrupted.
  std::function<double()> seconds_left;     ///< Ends the trial. It is asked again and again.
};

/// The rows of a problem, split into those that candidates learn from and those that judge them.
class Arena {
 public:
  /// Without `hold_out`, candidates learn from all rows and give their own verdict. Refers to the problem.
  Arena(const Problem& whole, const Options& given, std::optional<double> hold_out, size_t folds);

  /// That of the first fold, under the given options.
  const Problem& problem() const { return *folds_.front().problem; }
  const Options& given() const { return folds_.front().session->options(); }
  size_t folds() const { return folds_.size(); }
  size_t judged_rows() const;

  /// The size of table that train() gives this model, or failing that one that these rows can be brought to.
  unsigned bits_for(const Options& options) const;
  size_t slots_for(const Options& options) const;

  /// Trains as train() would. It drops a candidate that falls far behind `rival`, which may be null.
  Trial run(const Options& options, const Allowance& allowance, const Trial* rival) const;
  /// For up to kLanes rates and penalties of a linear model with one output. Each gets the number of passes that
  /// serves it best, unless the options give it.
  std::vector<Trial> run_side_by_side(const Options& options, std::span<const LaneSetting> lanes,
                                      const Allowance& allowance) const;

 private:
  struct Fold {
    std::unique_ptr<Session> session;
    std::unique_ptr<Problem> problem;
  };

  Options options_for(Options options, size_t fold, size_t threads) const;
  Trial begin_trial(const Options& options) const;

  Observer nobody_;
  std::optional<double> hold_out_;
  std::vector<Fold> folds_;
};

}  // namespace schuss
