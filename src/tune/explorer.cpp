#include "tune/explorer.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "features/extend_features.h"
#include "train/penalty_search.h"
#include "train/settings.h"
#include "tune/cross_ranking.h"

namespace schuss {
namespace {

/// The value that a trial's run used for an option, or 0.
double used_value(const Trial& trial, std::string_view name) {
  return to_number(value_in(trial.summary.model.settings, name).value_or("")).value_or(0);
}

/// One line of search: the best trial so far, and changes to it.
class Climb {
 public:
  Climb(Contest& contest, SharedTrial start) : contest_(contest), best_(std::move(start)) {}

  const SharedTrial& best() const { return best_; }

  /// Tries the best with a change that makes a run `slowdown` times as long. Returns whether it is the new best.
  bool tries(double slowdown, const std::function<void(Options&)>& change) {
    Options options = best_->options;
    change(options);
    const SharedTrial trial = contest_.run(options, slowdown * best_->line.seconds, best_.get());
    if (!trial || !(trial->line.loss < best_->line.loss * (1 - kWorthwhileGain))) return false;
    best_ = trial;
    return true;
  }

  /// Multiplies an option by `factor` for as long as that pays, or failing that divides it. `at_zero` stands in for 0.
  void walk(std::optional<double> Options::* option, std::string_view name, double factor, double at_zero = 0) {
    constexpr int kMostSteps = 3;
    for (const double ratio : {factor, 1 / factor}) {
      const auto step = [&](Options& options) {
        const double value = used_value(*best_, name);
        options.*option = two_digits(value > 0 ? value * ratio : at_zero);
      };
      int steps = 0;
      while (steps < kMostSteps && tries(1, step)) ++steps;
      if (steps > 0 || used_value(*best_, name) == 0) return;
    }
  }

 private:
  Contest& contest_;
  SharedTrial best_;
};

class Explorer {
 public:
  Explorer(Contest& contest, SharedTrial default_run)
      : contest_(contest),
        problem_(contest.arena().problem()),
        default_(std::move(default_run)),
        given_(default_->options),
        rows_(problem_.rows()) {
    const Layout layout = problem_.reading().schema.layout();
    constexpr size_t kLookedAt = 64;  // columns
    for (size_t j = 0; j < layout.numbers; j += 1 + layout.numbers / kLookedAt) {
      const size_t points = curve_points(layout, problem_.survey(), default_->model->scales, j, 255).size();
      most_knots_ = std::max(most_knots_, points - std::min<size_t>(points, 2));
    }
    numbers_ = layout.numbers;
  }

  bool allows(ModelKind kind) const {
    const bool is_given = given_.model || model_kind(given_) != ModelKind::kLinear;
    return !is_given || model_kind(given_) == kind;
  }

  SharedTrial linear() {
    Climb climb(contest_, default_);
    add_knots(climb, {rows_ < 3000 ? 3U : 0U, 10, 32, 96});
    if (given_.cross.empty() && problem_.reading().schema.format == Format::kCsv) add_crosses(climb);
    if (contest_.suits_lanes(given_)) try_rates_and_penalties(contest_, *climb.best());
    return climb.best();
  }

  SharedTrial network() {
    constexpr size_t kManySlots = 20'000;
    Options options = given_;
    // Few rows take many passes, and many slots make each dear.
    const bool starts_small = rows_ < 2000 || problem_.shape().slots > kManySlots;
    if (starts_small && !given_.model && given_.hidden.empty()) options.hidden = {32};
    const SharedTrial start = start_with(ModelKind::kMlp, options);
    if (!start) return nullptr;
    Climb climb(contest_, start);
    add_knots(climb, {rows_ < 3000 ? 6U : 16U, rows_ < 10'000 ? 0U : 48U});
    walk_penalty(climb);
    if (!is_promising(climb)) return climb.best();
    if (given_.hidden.empty()) {
      const auto resize = [&](double slowdown, const std::vector<uint64_t>& hidden) {
        return climb.tries(slowdown, [&](Options& changed) { changed.hidden = hidden; });
      };
      if (starts_small) {
        resize(3, {64, 32});
      } else if (resize(2.5, {256, 128})) {
        resize(2, {256, 256, 256});
      } else {
        resize(0.5, {32});
      }
    }
    climb.walk(&Options::rate, "rate", 1.0 / 3);
    return climb.best();
  }

  SharedTrial factors() {
    const SharedTrial start = start_with(ModelKind::kFm, given_);
    if (!start) return nullptr;
    Climb climb(contest_, start);
    add_knots(climb, {rows_ < 3000 ? 3U : 8U});
    if (climb.best()->line.loss > 1.25 * default_->line.loss) return climb.best();
    walk_penalty(climb);
    if (!is_promising(climb) || given_.rank) return climb.best();
    const auto rerank = [&](double slowdown, uint64_t rank) {
      return climb.tries(slowdown, [&](Options& changed) { changed.rank = rank; });
    };
    if (!rerank(2, 15)) rerank(0.7, 3);
    return climb.best();
  }

 private:
  /// Null unless the trial finishes.
  SharedTrial start_with(ModelKind kind, Options options) {
    if (model_kind(given_) == kind) return default_;
    options.model = kind;
    const SharedTrial trial = contest_.run(options, 0);
    return trial && trial->finished() ? trial : nullptr;
  }

  bool is_promising(const Climb& climb) const { return climb.best()->line.loss <= default_->line.loss; }

  bool can_have(const Climb& climb, uint64_t knots) const {
    constexpr size_t kMostRamps = 2500;
    // Outside a network, each class has curves of its own.
    const bool is_network = model_kind(climb.best()->options) == ModelKind::kMlp;
    const size_t copies = is_network ? 1 : (problem_.target().loss_function().outputs + 1) / 2;
    return !given_.knots && knots > 0 && most_knots_ > 0 && 15 * knots <= rows_ &&
           numbers_ * std::min(knots, most_knots_) * copies <= kMostRamps;
  }

  void add_knots(Climb& climb, std::initializer_list<uint64_t> ladder) const {
    for (const uint64_t knots : ladder) {
      if (!can_have(climb, knots)) continue;
      const bool pays = climb.tries(1.5, [&](Options& options) { options.knots = knots; });
      if (knots >= most_knots_ || (!pays && knots > 3)) return;
    }
  }

  void add_crosses(Climb& climb) const {
    constexpr size_t kMost = 24;
    if (contest_.seconds_for_trial() <= climb.best()->line.seconds) return;
    ThreadPool pool(contest_.threads());
    const std::vector<std::string> ranked = rank_crosses(problem_, *climb.best()->model, kMost, pool);
    size_t tried = 0;
    for (const size_t count : {size_t{2}, size_t{8}, kMost}) {
      if (std::exchange(tried, count) >= ranked.size()) return;
      const auto cross = [&](Options& options) {
        options.cross.assign(ranked.begin(), ranked.begin() + static_cast<ptrdiff_t>(std::min(count, ranked.size())));
      };
      bool pays = climb.tries(1.5, cross);
      // Numbers that need no curves may still need a surface rather than a product.
      if (count == 2 && !climb.best()->options.knots && can_have(climb, 6)) {
        pays |= climb.tries(2, [&](Options& options) {
          cross(options);
          options.knots = 6;
        });
      }
      if (!pays) return;
    }
  }

  void walk_penalty(Climb& climb) const {
    if (!given_.l1 && !given_.l2) climb.walk(&Options::l2, "l2", 4, 1 / static_cast<double>(rows_));
  }

  Contest& contest_;
  const Problem& problem_;
  SharedTrial default_;
  const Options& given_;
  uint64_t rows_;
  size_t numbers_ = 0;
  uint64_t most_knots_ = 0;  // that the values of any column allow
};

}  // namespace

Finalists explore(Contest& contest, const SharedTrial& default_run) {
  Explorer explorer(contest, default_run);
  Finalists finalists;
  std::vector<std::function<void()>> lines;
  if (explorer.allows(ModelKind::kLinear)) lines.emplace_back([&] { finalists.linear = explorer.linear(); });
  if (explorer.allows(ModelKind::kMlp)) lines.emplace_back([&] { finalists.network = explorer.network(); });
  if (explorer.allows(ModelKind::kFm)) lines.emplace_back([&] { finalists.factors = explorer.factors(); });
  contest.run_together(lines);
  return finalists;
}

void try_rates_and_penalties(Contest& contest, const Trial& linear) {
  const double rate = used_value(linear, "rate");
  const double l2 = used_value(linear, "l2");
  const double typical = l2 > 0 ? l2 : two_digits(1 / static_cast<double>(contest.arena().problem().rows()));
  const std::vector<double> penalties = linear.options.l2 ? std::vector{l2} : std::vector{0.0, typical};
  std::vector<LaneSetting> lanes;
  for (const double penalty : penalties) {
    for (const double factor : {0.3, 0.6, 1.5, 4.0}) lanes.push_back({two_digits(rate * factor), penalty});
  }
  contest.run_side_by_side(linear.options, lanes);
}

}  // namespace schuss
