#include "tune/arena.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "formats/inference.h"
#include "metrics/scorecard.h"
#include "study/hold_out.h"
#include "train/early_stopping.h"
#include "train/stepper.h"
#include "train/stored_pass.h"
#include "train/stored_run.h"

namespace schuss {
namespace {

using Fate = Candidate::Fate;

constexpr double kFarBehind = 1.15;

/// The first pass after which a run's own validation loss is far above the rival's at that pass, or 0.
size_t pass_far_behind(const Trace& trace, const Trace& rival) {
  constexpr size_t kFairChance = 6;  // passes
  double lowest = INFINITY;
  double rivals_lowest = INFINITY;
  for (size_t i = 0; i < trace.validation.size() && rival.validation.size() > 1; ++i) {
    lowest = std::min(lowest, trace.validation[i].cost);
    if (i < rival.validation.size()) rivals_lowest = std::min(rivals_lowest, rival.validation[i].cost);
    if (i + 1 >= kFairChance && lowest > kFarBehind * rivals_lowest) return i + 1;
  }
  return 0;
}

/// Gathers one candidate's losses, fold by fold.
struct Judging {
  std::vector<double> fold_losses;
  Buffer<float> losses;
  Buffer<float> weights;

  void add(const Predictions& predictions, const Target& target) {
    Scorecard scorecard(target);
    scorecard.add(predictions.rows(), predictions.scores.data());
    fold_losses.push_back(scorecard.result().metrics.front().value);
    const Buffer<float> more = row_losses(predictions, target);
    losses.insert(losses.end(), more.begin(), more.end());
    weights.insert(weights.end(), predictions.weights.begin(), predictions.weights.end());
  }

  double loss() const {
    return std::reduce(fold_losses.begin(), fold_losses.end()) / static_cast<double>(fold_losses.size());
  }

  bool is_far_behind(const Trial& rival) const {
    const auto first = rival.line.fold_losses.begin();
    return std::reduce(fold_losses.begin(), fold_losses.end()) >
           kFarBehind * std::reduce(first, first + std::ssize(fold_losses));
  }

  void conclude(Trial& trial) const {
    trial.line.fate = std::isfinite(loss()) ? Fate::kFinished : Fate::kFailed;
    trial.line.reason = trial.finished() ? "" : "its loss is not finite";
    trial.line.fold_losses = fold_losses;
    trial.line.loss = trial.finished() ? loss() : NAN;
    trial.row_losses = RowMeans(losses.size());
    if (!losses.empty()) trial.row_losses.add(0, losses, weights);
  }
};

void end_early(Trial& trial, Fate fate, std::string reason) {
  trial.line.fate = fate;
  trial.line.reason = std::move(reason);
  trial.model.reset();
}

/// The descents of one fold that go side by side.
class LaneRun {
 public:
  LaneRun(const Options& options, const Observer& observer, const Problem& rows, std::span<const LaneSetting> lanes)
      : session_(options, observer),
        problem_(session_, rows),
        descent_(descent_settings(options, problem_.target(), *problem_.reading().vocabulary, {}, problem_.rows()),
                 lanes, problem_.shape(), problem_.reading().vocabulary->own_slots(),
                 starting_weights(problem_.shape(), problem_.target(), options).values[problem_.shape().intercept()]),
        passes_(session_.pool()),
        judged_(problem_.judged_rows(), problem_.featuriser(), session_.pool()) {}

  void make_pass(uint64_t pass, double seconds_left) {
    session_.stop_in(seconds_left);
    const PassOrder order(problem_.store(), session_.seed(), pass);
    passes_.run(order, 0, problem_.featuriser(), [&](const kernels::Rows& rows) {
      session_.stop_if_requested();
      descent_.learn(rows);
    });
  }

  void judge(std::span<Judging> lanes) const {
    std::vector<Predictions> predictions(lanes.size());
    Dataset::Scratch room;
    Buffer<float> scores;
    for (size_t i = 0; i < judged_.parts(); ++i) {
      const kernels::Rows rows = judged_.part(i, room);
      descent_.score(rows, scratch(scores, rows.count * kernels::kLanes));
      for (size_t lane = 0; lane < lanes.size(); ++lane) {
        for (size_t r = 0; r < rows.count; ++r) {
          predictions[lane].scores.push_back(scores[r * kernels::kLanes + lane]);
          predictions[lane].labels.push_back(rows.labels[r]);
          predictions[lane].weights.push_back(rows.weight(r));
        }
      }
    }
    for (size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane].add(predictions[lane], problem_.target());
  }

 private:
  Session session_;
  Problem problem_;
  SideBySideDescent descent_;
  StoredPasses passes_;
  Dataset judged_;
};

}  // namespace

Arena::Arena(const Problem& whole, const Options& given, std::optional<double> hold_out, size_t folds)
    : hold_out_(hold_out), folds_(folds) {
  for (size_t i = 0; i < folds; ++i) {
    folds_[i].session = std::make_unique<Session>(options_for(given, i, 1), nobody_);
    folds_[i].problem = std::make_unique<Problem>(*folds_[i].session, whole);
  }
}

size_t Arena::judged_rows() const {
  size_t rows = 0;
  for (const Fold& fold : folds_) rows += fold.problem->judged_rows().size();
  return rows;
}

Options Arena::options_for(Options options, size_t fold, size_t threads) const {
  options.hold_out = hold_out_;
  if (fold > 0) options.fold = fold + 1;
  options.threads = threads;
  return options;
}

unsigned Arena::bits_for(const Options& options) const {
  const Vocabulary& parsed = *problem().reading().vocabulary;
  const size_t classes = problem().target().classes.size();
  const unsigned bits = usual_bits(options, classes);
  if (given().bits || bits == usual_bits(given(), classes)) return parsed.bits();
  return parsed.hashes() ? std::min(bits, parsed.bits()) : bits;
}

size_t Arena::slots_for(const Options& options) const {
  const Vocabulary& parsed = *problem().reading().vocabulary;
  const unsigned bits = bits_for(options);
  return parsed.would_hash(bits) ? size_t{5} << bits >> 2 : parsed.slots();
}

Trial Arena::begin_trial(const Options& options) const {
  Trial trial{.options = options, .line = {.hold_out = hold_out_, .rows = problem().rows()}};
  // Where it matters, the line says it: train() judges by the first labels alone, or takes the size from packed rows.
  const bool is_other_model = usual_bits(options, 1) != usual_bits(given(), 1);
  const bool says_bits = is_other_model && problem().reading().vocabulary->would_hash(bits_for(options));
  trial.options.bits = says_bits ? bits_for(options) : given().bits;
  return trial;
}

Trial Arena::run(const Options& options, const Allowance& allowance, const Trial* rival) const {
  const Stopwatch clock;
  Trial trial = begin_trial(options);
  Judging judging;
  size_t behind_at = 0;
  try {
    for (size_t fold = 0; fold < folds_.size() && trial.finished(); ++fold) {
      const bool races = rival != nullptr && folds_.size() == 1;
      Observer observer{.stop = allowance.stop};
      Session session(options_for(trial.options, fold, allowance.threads), observer);
      observer.on_progress = [&](const Progress& progress) {
        if (races && progress.trace != nullptr) behind_at = pass_far_behind(*progress.trace, rival->summary.trace);
        session.stop_in(behind_at > 0 ? 0 : allowance.seconds_left());
      };
      session.stop_in(allowance.seconds_left());
      Problem problem(session, *folds_[fold].problem, bits_for(options));
      auto model = std::make_shared<ModelData>(train_on_problem(session, problem));
      // So that the outcome does not depend on when the observer last looked.
      if (races) behind_at = pass_far_behind(session.summary().trace, rival->summary.trace);
      if (problem.judged_rows().empty()) {
        judging.fold_losses.push_back(session.summary().verdict.metrics.front().value);
      } else {
        const Dataset judged(problem.judged_rows(), problem.featuriser(), session.pool());
        judging.add(predict(judged, model->weights, session.pool()), model->target);
      }
      if (fold == 0) std::tie(trial.model, trial.summary) = std::pair(std::move(model), std::move(session.summary()));
      if (rival != nullptr && fold > 0 && fold + 1 < folds_.size() && judging.is_far_behind(*rival))
        end_early(trial, Fate::kDropped, fmt::format("far behind after {}", counted(fold + 1, "fold")));
    }
    if (trial.finished() && behind_at == 0) judging.conclude(trial);
  } catch (const Interrupted&) {
    if (allowance.stop->load()) throw;
    end_early(trial, Fate::kOutOfTime, "out of time");
  } catch (const Divergence& divergence) {
    end_early(trial, Fate::kFailed, fmt::format("diverged: {}", divergence.what()));
  }
  if (behind_at > 0) end_early(trial, Fate::kDropped, fmt::format("far behind after {}", counted(behind_at, "pass")));
  trial.line.seconds = clock.seconds();
  return trial;
}

std::vector<Trial> Arena::run_side_by_side(const Options& options, std::span<const LaneSetting> lanes,
                                           const Allowance& allowance) const {
  constexpr uint64_t kMostPasses = 30;
  const Observer observer{.stop = allowance.stop};
  std::vector<Trial> trials(lanes.size(), begin_trial(options));
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    trials[lane].options.rate = lanes[lane].rate;
    if (!options.l2) trials[lane].options.l2 = lanes[lane].l2;
    end_early(trials[lane], Fate::kOutOfTime, "out of time");
  }
  std::vector<std::unique_ptr<LaneRun>> runs;
  for (size_t fold = 0; fold < folds_.size(); ++fold)
    runs.push_back(std::make_unique<LaneRun>(options_for(options, fold, allowance.threads), observer,
                                             *folds_[fold].problem, lanes));

  const Stopwatch clock;
  EarlyStopping stopping(1e-3, 1);  // of the best lane
  try {
    for (uint64_t pass = 1; pass <= options.passes.value_or(kMostPasses); ++pass) {
      for (const auto& run : runs) run->make_pass(pass - 1, allowance.seconds_left());
      if (options.passes && pass < *options.passes) continue;
      std::vector<Judging> judgings(lanes.size());
      for (const auto& run : runs) run->judge(judgings);
      double lowest = INFINITY;
      for (size_t lane = 0; lane < lanes.size(); ++lane) {
        Trial& trial = trials[lane];
        if (trial.finished() && !(judgings[lane].loss() < trial.line.loss)) continue;
        judgings[lane].conclude(trial);
        trial.options.passes = pass;
        lowest = std::min(lowest, trial.line.loss);
      }
      stopping.add(lowest);
      if (stopping.should_stop()) break;
    }
  } catch (const Interrupted&) {
    if (allowance.stop->load()) throw;
  }
  for (Trial& trial : trials)
    std::tie(trial.line.seconds, trial.line.company) = std::pair(clock.seconds(), lanes.size());
  return trials;
}

}  // namespace schuss
