#include "train/penalty_search.h"

#include <algorithm>
#include <map>

#include "base/pipeline.h"
#include "base/text.h"
#include "train/row_set.h"
#include "train/stepper.h"

namespace schuss {
namespace {

constexpr size_t kFolds = 5;
constexpr size_t kEnoughTestRows = 20'000;
constexpr double kTolerance = 1e-4;
constexpr double kFactor = 3;  // between the penalties that are tried
constexpr int kMostPassesAFit = 60;
constexpr float kLargestLogLoss = 16;  // a class that a fold has never seen must not decide the choice

struct Fold {
  Dataset train;
  Dataset test;
};

struct Split {
  std::vector<Fold> folds;
  double train_rows = 0;
  std::optional<RowSet> stored;  ///< To train on, where the sample is too small.
};

/// A few rows use few of the slots that LIBSVM's indices or hashed crosses span, and L-BFGS works on every slot. So the
/// search numbers those in use from 1. Empty where that would gain little.
std::vector<uint32_t> slots_in_use(const Problem& problem, ThreadPool& pool) {
  const Featuriser featuriser = problem.featuriser();
  const size_t slots = problem.shape().slots;
  const bool has_gaps = problem.reading().schema.format == Format::kLibsvm || !featuriser.scales.crosses.empty();
  if (!has_gaps || !problem.survey().sample_is_everything) return {};
  std::vector<uint32_t> numbers(slots);
  uint32_t used = 0;
  const Dataset sample(problem.survey().sample, featuriser, pool);
  Dataset::Scratch scratch;
  for (size_t i = 0; i < sample.parts(); ++i) {
    for (const uint32_t slot : sample.part(i, scratch).all_slots()) {
      if (numbers[slot] == 0) numbers[slot] = ++used;
    }
  }
  if (2 * size_t{used} > slots) numbers.clear();
  return numbers;
}

Split split_rows(Session& session, const Problem& problem, const Featuriser& featuriser) {
  ThreadPool& pool = session.pool();
  const Records sample = problem.survey().sample;
  const Shape shape = problem.shape();
  // The best penalty carries over from a sample only if that has many rows for each weight.
  const bool sample_serves =
      problem.survey().sample_is_everything || 20 * (shape.columns + shape.slots) <= sample.size();
  if (!problem.validation().empty()) {
    const Dataset test(problem.validation(), featuriser, pool);
    if (sample_serves) return {{{Dataset(sample, featuriser, pool), test}}, static_cast<double>(sample.size())};
    return {{{.test = test}}, static_cast<double>(problem.rows()), RowSet(session, problem, {})};
  }
  if (!sample_serves) {
    const size_t held = std::min<size_t>(sample.size(), problem.rows() / 8);
    return {{{.test = Dataset(sample.first(held), featuriser, pool)}},
            static_cast<double>(problem.rows() - held),
            RowSet(session, problem, {.first = problem.rank_after(held) + 1})};
  }
  const size_t count = std::min(kFolds, sample.size());
  std::vector<Dataset> shares;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * sample.size() / count;
    shares.emplace_back(sample.subspan(first, (i + 1) * sample.size() / count - first), featuriser, pool);
  }
  Split split{.train_rows = static_cast<double>(sample.size() * (count - 1)) / static_cast<double>(count)};
  for (size_t test = 0; test < count && test * sample.size() < kEnoughTestRows * count; ++test) {
    Fold& fold = split.folds.emplace_back(Fold{.test = shares[test]});
    for (size_t i = 0; i < count; ++i) {
      if (i != test) fold.train.append(shares[i]);
    }
  }
  return split;
}

/// Fits for one scaling. Each starts from the one before, which has a similar penalty.
class Path {
 public:
  struct Trial {
    double cost = 0;
    Predictions held_out;
    Weights weights;  ///< Empty unless they are a good start for all rows.
  };

  Path(Session& session, const Problem& problem)
      : session_(session),
        problem_(problem),
        renumbering_(slots_in_use(problem, session.pool())),
        split_(split_rows(session, problem, featuriser())),
        moments_(renumbering_.empty()
                     ? second_moments(problem, session.pool())
                     : SecondMoments(Dataset(problem.survey().sample, featuriser(), session.pool()), shape())),
        fits_(split_.folds.size()) {}

  double train_rows() const { return split_.train_rows; }
  /// A penalty of 1 / rows is a prior belief that each standardised weight is about 1. Among many features they must
  /// be smaller, or the scores would be far beyond those of any label.
  double first_l2() const {
    constexpr double kScoreVariance = 16;
    const double excess = problem_.scaling() == Scaling::kNone ? 1 : moments_.row_squares / kScoreVariance;
    return std::pow(kFactor, std::floor(std::log(std::max(1.0, excess)) / std::log(kFactor))) / train_rows();
  }

  Trial fit(Penalty penalty) {
    const Target& target = problem_.target();
    const Preconditioner preconditioner = preconditioner_for(moments_, target, penalty);
    std::vector<Predictions> parts(fits_.size());
    if (fits_.size() == 1) {
      parts[0] = fit_fold(0, penalty, preconditioner, session_.pool());
    } else {
      parallel_for(session_.pool(), fits_.size(), [&](size_t fold) {
        ThreadPool alone(1);
        parts[fold] = fit_fold(fold, penalty, preconditioner, alone);
      });
    }
    Trial trial;
    for (const Predictions& part : parts) trial.held_out.append(part);
    trial.cost = trial.held_out.mean_cost(target.loss_function(), target.has_classes() ? kLargestLogLoss : INFINITY);
    if (renumbering_.empty() && 2 * train_rows() > static_cast<double>(problem_.rows()))
      trial.weights = fits_[0]->weights();
    session_.report(0, std::nullopt);
    return trial;
  }

 private:
  Featuriser featuriser() const {
    Featuriser renumbered = problem_.featuriser();
    renumbered.renumbering = renumbering_;
    return renumbered;
  }

  Shape shape() const {
    Shape renumbered = problem_.shape();
    if (!renumbering_.empty()) renumbered.slots = std::ranges::max(renumbering_) + 1;
    return renumbered;
  }

  Predictions fit_fold(size_t fold, Penalty penalty, const Preconditioner& preconditioner, ThreadPool& pool) {
    std::optional<Lbfgs>& fit = fits_[fold];
    if (fit) {
      fit->change_penalty(penalty, preconditioner);
    } else {
      Weights start = starting_weights(problem_.shape(), problem_.target(), {});
      start.extend(moments_.shape.slots);
      if (!start.shape.is_linear()) {
        const Batch sample = featuriser().batch_of(problem_.survey().few());
        randomise_slots(start.shape, session_.seed(), sample.rows(), start.table(), set_plainly);
      }
      fit.emplace(std::move(start), penalty, kTolerance);
    }
    const Dataset& rows = split_.folds[fold].train;
    const kernels::LossFunction loss = smooth_loss(problem_.target());
    const std::unique_ptr<Objective> objective =
        split_.stored ? split_.stored->objective(loss) : std::make_unique<CpuObjective>(rows, loss, pool);
    for (int pass = 0; pass < kMostPassesAFit && !fit->converged(); ++pass) {
      session_.stop_if_requested();
      fit->advance(*objective, preconditioner);
    }
    return predict(split_.folds[fold].test, fit->weights(), pool);
  }

  Session& session_;
  const Problem& problem_;
  std::vector<uint32_t> renumbering_;
  Split split_;
  SecondMoments moments_;
  std::vector<std::optional<Lbfgs>> fits_;
};

/// Walks from the first penalty by factors of 3 for as long as the held-out cost falls. Returns the best penalty.
double walk(Path& path, double first, Path::Trial& best) {
  constexpr int kFarthest = 16;
  constexpr double kWorthwhile = 1e-4;
  std::map<int, double> costs = {{0, best.cost}};
  int best_step = 0;
  for (const int direction : {1, -1}) {
    for (int step = direction; std::abs(step) <= kFarthest; step += direction) {
      Path::Trial trial = path.fit({.l2 = first * std::pow(kFactor, step)});
      costs[step] = trial.cost;
      const double gain = best.cost - trial.cost;
      if (gain > 0) std::tie(best, best_step) = std::pair(std::move(trial), step);
      if (!(gain > kWorthwhile * (best.cost + 1e-2 * costs[0]))) break;
    }
    if (best_step != 0) break;
  }
  double position = best_step;
  if (costs.contains(best_step - 1) && costs.contains(best_step + 1)) {  // the vertex of a parabola through the three
    const double bend = costs[best_step - 1] - 2 * best.cost + costs[best_step + 1];
    if (bend > 0) position += (costs[best_step - 1] - costs[best_step + 1]) / (2 * bend);
  }
  return first * std::pow(kFactor, position);
}

}  // namespace

double two_digits(double value) { return to_number(fmt::format("{:.1e}", value)).value_or(value); }

kernels::LossFunction smooth_loss(const Target& target) {
  kernels::LossFunction loss = target.loss_function();
  loss.rounding = 0.02F;
  return loss;
}

SecondMoments second_moments(const Problem& problem, ThreadPool& pool) {
  const Records sample = problem.survey().sample;
  const size_t rows = problem.shape().slots > 1 ? sample.size() : problem.survey().few().size();
  return {Dataset(sample.first(rows), problem.featuriser(), pool), problem.shape()};
}

Preconditioner preconditioner_for(const SecondMoments& moments, const Target& target, Penalty penalty) {
  double curvature = 1;
  if (target.loss == Loss::kLogistic) curvature = 0.6 * target.baseline[0] * target.baseline[1] + 1e-6;
  if (target.loss == Loss::kSoftmax) curvature = 0.5 / static_cast<double>(target.classes.size());
  if (target.loss == Loss::kPoisson) curvature = std::exp(target.baseline[0]);
  return {moments, curvature, penalty.l2, penalty.l1 > 0};
}

Tuning search_penalty(Session& session, Problem& problem, bool may_rescale) {
  const Options& options = session.options();
  const bool is_given = options.l1 || options.l2;
  const auto rows = static_cast<double>(problem.rows());
  Tuning tuning{.penalty = {options.l1.value_or(0), options.l2.value_or(0)}, .scaling = problem.scaling()};
  if (problem.rows() < kFolds && problem.validation().empty()) {
    if (!is_given) tuning.penalty.l2 = problem.target().has_classes() ? 0.1 : 1e-6;
    return tuning;
  }

  auto path = std::make_unique<Path>(session, problem);
  const Penalty first = is_given ? tuning.penalty : Penalty{.l2 = path->first_l2()};
  Path::Trial best = path->fit(first);
  // Clipping can be judged at the first penalty, but words have a very different best one.
  const bool may_be_words = may_rescale && looks_like_words(problem.reading().schema, problem.survey());
  double l2 = may_be_words ? walk(*path, first.l2, best) : first.l2;
  const Scaling other = may_be_words ? Scaling::kWords : Scaling::kTight;
  if (may_rescale && problem.set_scaling(other)) {
    auto other_path = std::make_unique<Path>(session, problem);
    Path::Trial trial = other_path->fit(first);
    const double other_l2 = may_be_words ? walk(*other_path, first.l2, trial) : first.l2;
    constexpr double kClearGain = 0.02;
    if (trial.cost < best.cost * (1 - kClearGain)) {
      std::tie(path, best, l2, tuning.scaling) = std::tuple(std::move(other_path), std::move(trial), other_l2, other);
      if (may_be_words)
        session.note(
            "Weighted the features as words (tf-idf), which validates better. --l2 or --no-scale keeps them plain.");
    }
  }
  problem.set_scaling(tuning.scaling);
  if (!is_given && !may_be_words) l2 = walk(*path, first.l2, best);
  // The same prior weighs less against more rows.
  if (!is_given) tuning.penalty.l2 = two_digits(l2 * path->train_rows() / rows);
  tuning.held_out = std::move(best.held_out);
  if (!best.weights.values.empty()) tuning.nearby = std::move(best.weights);
  return tuning;
}

}  // namespace schuss
