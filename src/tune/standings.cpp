#include "tune/standings.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace schuss {
namespace {

/// Fold by fold. Unlike the rows, folds also show the luck of what each run learned from.
Estimate gain_by_folds(const Candidate& line, const Candidate& usual) {
  RowMeans ours(line.fold_losses.size());
  RowMeans theirs(usual.fold_losses.size());
  for (const auto& [means, losses] : {std::pair(&ours, &line.fold_losses), std::pair(&theirs, &usual.fold_losses)})
    means->add(0, std::vector<float>(losses->begin(), losses->end()), std::vector<float>(losses->size(), 1));
  return ours.gain_over(theirs);
}

/// The lowest of many losses owes something to luck. So even some standard errors below its estimate, a candidate's
/// gain must not be a loss of more than a percent. On few rows, where luck is worth more than that, it must be a gain.
bool should_replace(const Trial& trial, const Trial& default_run) {
  constexpr uint64_t kFewRows = 1000;
  const bool has_folds = trial.line.fold_losses.size() > 1;
  const bool has_few_rows = has_folds && trial.line.rows < kFewRows;
  // Folds learn from each other's rows, so their losses hang together and the error comes out too small.
  const double errors = has_folds ? 3 : 2.5;
  const double loss = default_run.row_losses.mean().value;
  const auto is_sure = [&](Estimate gain) {
    return gain.value - errors * gain.error > (has_few_rows ? 0 : -0.01 * loss);
  };
  const Estimate gain = trial.row_losses.gain_over(default_run.row_losses);
  return gain.value > kWorthwhileGain * loss && is_sure(gain) &&
         (!has_few_rows || is_sure(gain_by_folds(trial.line, default_run.line)));
}

std::string finding_of(const Leaderboard& board) {
  const Candidate& best = board.candidates[board.best];
  const Candidate& usual = board.candidates[board.default_run.value_or(0)];
  if (board.best == board.default_run) {
    return board.best == 0 ? "Nothing did better than the default run."
                           : "The default run is kept, since the lead of those above it is slight or may be luck.";
  }
  return fmt::format("The best is {:.3g}% below the default run: {:.5g} against {:.5g}.{}",
                     100 * (1 - best.loss / usual.loss), best.loss, usual.loss,
                     board.best == 0 ? "" : " The lead of those above it may well be luck.");
}

}  // namespace

SharedTrial Standings::add(Trial trial, double seconds) {
  trial.line.settings = added_settings(given_, trial.options);
  trial.line.ended = seconds;
  auto shared = std::make_shared<const Trial>(std::move(trial));
  const std::scoped_lock lock(mutex_);
  lines_.push_back(shared->line);
  offer(shared, lines_.size() - 1);
  return shared;
}

void Standings::set_default(const SharedTrial& trial) {
  const std::scoped_lock lock(mutex_);
  default_ = trial;
  default_line_ = static_cast<size_t>(std::ranges::find(lines_, trial->line.ended, &Candidate::ended) - lines_.begin());
  const SharedTrial earlier = std::exchange(best_, trial);
  best_with_model_ = trial;
  offer(earlier, std::exchange(best_line_, default_line_));
}

void Standings::offer(const SharedTrial& trial, size_t line) {
  if (!trial->finished() || (best_ && !(trial->line.loss < best_->line.loss))) return;
  if (default_ && !should_replace(*trial, *default_)) return;
  best_ = trial;
  best_line_ = line;
  if (trial->model) best_with_model_ = trial;
}

SharedTrial Standings::best() const {
  const std::scoped_lock lock(mutex_);
  return best_;
}

SharedTrial Standings::best_with_model() const {
  const std::scoped_lock lock(mutex_);
  return best_with_model_;
}

Leaderboard Standings::leaderboard() const {
  const std::scoped_lock lock(mutex_);
  std::vector<size_t> order(lines_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return std::isnan(lines_[i].loss) ? INFINITY : lines_[i].loss; });
  Leaderboard board{.given = given_};
  for (const size_t i : order) {
    if (i == best_line_) board.best = board.candidates.size();
    if (i == default_line_ && default_) board.default_run = board.candidates.size();
    board.candidates.push_back(lines_[i]);
  }
  board.finding = default_ ? finding_of(board)
                           : fmt::format("The best of the given settings has the loss {:.5g}.", best_->line.loss);
  return board;
}

std::vector<Setting> added_settings(const Options& given, const Options& options) {
  std::vector<Setting> settings;
  for (const OptionSpec& spec : option_table()) {
    const std::optional<std::string> value = spec.get(options);
    if (value && value != spec.get(given)) settings.push_back({std::string(spec.name), *value, true});
  }
  return settings;
}

}  // namespace schuss
