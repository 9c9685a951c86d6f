#include "tune/search.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "train/copied_rows.h"
#include "train/penalty_search.h"
#include "tune/explorer.h"

namespace schuss {
namespace {

constexpr uint64_t kFewestRowsToSearch = 50;
constexpr double kUsualHoldOut = 0.2;
constexpr double kMargin = 1.15;  // on estimates of time

Options options_for_train(Options options) {
  options.output.reset();  // but --report stays, since it asks a run for the details of its verdict
  options.time.reset();
  options.rates = options.penalties = {};
  return options;
}

std::vector<double> numbers_in(const std::vector<std::string>& lists) {
  std::vector<double> numbers;
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ',')) numbers.push_back(to_number(trim(item)).value_or(NAN));
  }
  return numbers;
}

class Search {
 public:
  Search(Session& session, const Problem& whole, const std::atomic<bool>& stop)
      : session_(session),
        whole_(whole),
        stop_(stop),
        given_(options_for_train(session.options())),
        end_(time_budget(session.options())),
        rows_(static_cast<double>(whole.rows())),
        standings_(given_) {}

  SearchResult run() {
    const bool has_few_rows = whole_.rows() < kFewestRowsToSearch;
    if (!session_.options().rates.empty()) {
      if (has_few_rows && !given_.validate)
        fail("the data has {}, and --rates needs at least {} to judge them by", counted(whole_.rows(), "row"),
             kFewestRowsToSearch);
      search_grid();
    } else if (has_few_rows || session_.seconds() >= end_) {
      session_.warn("Only the default run was made, since {}.",
                    has_few_rows ? "so few rows cannot tell candidates apart" : "reading took all of --time");
      Contest(session_, enter(std::nullopt, 1), standings_, {end_, 0, &stop_}).run_default(given_);
    } else if (const double share = affordable_rows() / rows_; share < 0.4) {
      search_sample_first(share);
    } else {
      const Arena& arena = enter_with_most_rows();
      // A run takes a moment to notice that it must stop.
      Contest contest(session_, arena, standings_, {0.97 * end_ - 0.2, reserve_in(arena), &stop_});
      explore(contest, contest.run_default(given_));
    }
    return conclude();
  }

  /// Empty unless a trial has finished with a model.
  std::optional<SearchResult> best_so_far() const {
    const SharedTrial best = standings_.best_with_model();
    if (!best) return std::nullopt;
    return SearchResult{best->model, {.settings = settings_for(*best)}};
  }

 private:
  /// The options that make train() repeat a trial's model.
  std::vector<Setting> settings_for(const Trial& trial) const {
    Options used = trial.options;
    used.hold_out = trial.line.hold_out;
    return added_settings(given_, used);
  }

  /// For a search of some dozens of trials. It follows from the budget, not from the clock, so that searches repeat.
  double affordable_rows() const {
    constexpr double kRowsInSecond = 3000;
    constexpr double kWordsInSecond = 150'000;
    constexpr double kFewest = 20'000;
    const double words_in_row = static_cast<double>(whole_.bytes()) / sizeof(uint32_t) / rows_;
    const double width = std::max(1.0, static_cast<double>(whole_.target().loss_function().width()) / 8);
    return std::max(kFewest, end_ * std::min(kRowsInSecond, kWordsInSecond / (words_in_row * width)));
  }

  const Arena& enter(std::optional<double> hold_out, size_t folds) {
    arena_.reset();  // first, since it holds a copy of the rows
    return arena_.emplace(whole_, given_, hold_out, folds);
  }

  /// Few rows are judged in several folds, and of many it is enough to judge by some.
  const Arena& enter_with_most_rows() {
    constexpr double kEnoughJudged = 4000;
    if (given_.validate) return enter(std::nullopt, 1);
    const double share = std::min(
        kUsualHoldOut, two_digits(1.1 * static_cast<double>(most_judged_rows(whole_.rows(), whole_.bytes())) / rows_));
    return enter(share, static_cast<size_t>(std::clamp(kEnoughJudged / (kUsualHoldOut * rows_), 1.0, 5.0)));
  }

  double reserve_in(const Arena& arena) const {
    if (arena.problem().rows() == whole_.rows()) return 0;
    return kMargin * rows_ / static_cast<double>(arena.problem().rows() * arena.folds());
  }

  void search_grid() {
    const Options& options = session_.options();
    const std::vector<double> penalties =
        options.penalties.empty() ? std::vector{options.l2.value_or(0)} : numbers_in(options.penalties);
    std::vector<LaneSetting> lanes;
    for (const double l2 : penalties) {
      for (const double rate : numbers_in(options.rates)) lanes.push_back({rate, l2});
    }
    Contest contest(session_, enter_with_most_rows(), standings_, {end_, 0, &stop_});
    if (contest.suits_lanes(given_)) return contest.run_side_by_side(given_, lanes, true);
    for (const LaneSetting& lane : lanes) {
      Options candidate = given_;
      candidate.rate = lane.rate;
      if (!options.penalties.empty()) candidate.l2 = lane.l2;
      if (!contest.run(candidate, 0)) session_.warn("There was no time or memory for --rate {:g}.", lane.rate);
    }
  }

  /// Explores on a sample. The default run and the finalists then learn nearly all rows, and the same rows judge them.
  void search_sample_first(double share) {
    constexpr double kForSample = 0.5;  // of the time
    const double now = session_.seconds();
    const double rounded = two_digits(share);
    const double hold_out = to_number(fmt::format("{:.9g}", 1 - rounded)).value_or(1 - rounded);
    Contest first(session_, enter(hold_out, 1), standings_, {now + kForSample * (end_ - now), 0, &stop_});
    const SharedTrial on_sample = first.run_default(given_);
    const Finalists finalists = explore(first, on_sample);

    Contest second(session_, enter_with_most_rows(), standings_, {end_, 0, &stop_});
    const SharedTrial default_run = second.run_default(given_);
    std::vector<SharedTrial> entrants = {finalists.linear, finalists.network, finalists.factors};
    std::erase_if(entrants, [&](const SharedTrial& trial) {
      return !trial || !(trial->line.loss < 1.01 * on_sample->line.loss) || trial == on_sample;
    });
    std::ranges::sort(entrants, {}, [](const SharedTrial& trial) { return trial->line.loss; });
    std::vector<std::function<void()>> lines;
    for (const SharedTrial& entrant : entrants) lines.emplace_back([&] { promote(second, *entrant); });
    if (second.suits_lanes(given_)) {
      lines.emplace_back([&] {
        // The winner among them has no model yet.
        Contest lanes(session_, second.arena(), standings_, {end_ - 2 * default_run->line.seconds, 0, &stop_});
        try_rates_and_penalties(lanes, *default_run);
      });
    }
    second.run_together(lines);
  }

  /// Runs a trial again on more rows, with fewer passes if time demands it.
  static void promote(Contest& contest, const Trial& trial) {
    const double growth = static_cast<double>(contest.arena().problem().rows()) / static_cast<double>(trial.line.rows);
    const double expected = kMargin * growth * trial.line.seconds;
    const auto passes = static_cast<double>(trial.summary.passes);
    Options options = trial.options;
    if (options.l2 != contest.arena().given().l2)
      options.l2 = two_digits(options.l2.value_or(0) / growth);  // the same prior
    // More rows need fewer passes, and few are seldom too many.
    const double affordable = std::floor(0.8 * passes * contest.seconds_for_trial() / expected);
    if (expected > 2 * contest.seconds_for_trial() && !options.passes) {
      if (affordable < 1) return;
      options.passes = static_cast<uint64_t>(std::clamp(passes / 4, 1.0, affordable));
    }
    contest.run(options, 0);
  }

  SearchResult conclude() {
    SharedTrial kept = standings_.best();
    if (!kept) fail("no candidate finished. Raise --time, or try other --rates");
    Leaderboard board = standings_.leaderboard();
    board.given.report.reset();
    board.judged_rows = arena_->judged_rows();
    const size_t folds = kept->line.fold_losses.size();
    arena_.reset();

    if (kept->line.hold_out || !kept->model) {
      // Without a model, or with the default's on a part of the rows, there would be less than train gives.
      const double share = static_cast<double>(kept->line.rows) / rows_;
      const bool is_due = !kept->model || (kept->line.settings.empty() && share < 0.95);
      const double expected = kept->line.seconds / share / static_cast<double>(folds);
      if (is_due || session_.seconds() + 0.7 * expected < end_) {
        const Allowance allowance{session_.pool().size(), &stop_,
                                  [&] { return is_due ? INFINITY : end_ - session_.seconds(); }};
        auto last =
            std::make_shared<Trial>(Arena(whole_, given_, std::nullopt, 1).run(kept->options, allowance, nullptr));
        if (last->finished()) kept = std::move(last);
        if (!kept->model) fail("the best candidate failed on all rows. Try other --rates");
      }
    }
    board.settings = settings_for(*kept);
    board.summary = kept->summary;
    board.metric = kept->summary.verdict.metrics.front().name;
    if (kept->line.hold_out) {
      session_.note(
          "The model has learned {} of the {}, as time did not allow for all. Raise --time, or train with its options.",
          with_commas(kept->line.rows), counted(whole_.rows(), "row"));
    }
    if (session_.seconds() > 1.1 * end_ + 1)
      session_.warn("The search took {:.3g} s, since --time {:g}s is too short to read the data and learn one model.",
                    session_.seconds(), end_);
    return {kept->model, std::move(board)};
  }

  Session& session_;
  const Problem& whole_;
  const std::atomic<bool>& stop_;
  Options given_;
  double end_;
  double rows_;
  Standings standings_;
  std::optional<Arena> arena_;
};

}  // namespace

double time_budget(const Options& options) { return options.time.value_or(50); }

SearchResult search(Session& session, const Problem& whole, const std::atomic<bool>& stop) {
  Search search(session, whole, stop);
  try {
    return search.run();
  } catch (const Interrupted&) {
    if (std::optional<SearchResult> best = search.best_so_far()) return std::move(*best);
    throw;
  }
}

}  // namespace schuss
