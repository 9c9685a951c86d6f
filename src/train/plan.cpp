#include "train/plan.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"
#include "base/fail.h"
#include "train/rate_search.h"
#include "train/stepper.h"

namespace schuss {
namespace {

/// L-BFGS keeps some twenty vectors of all weights, and sparse features make it take dozens of passes.
bool can_solve_exactly(const Problem& problem) {
  const Shape shape = problem.shape();
  const bool is_dense = shape.slots <= 1;
  return shape.is_linear() && shape.size() <= size_t{1} << 21 &&
         (is_dense || problem.bytes() * std::max<size_t>(1, shape.width / 4) <= uint64_t{1} << 29);
}

size_t rows_to_hold_out(const Problem& problem) {
  constexpr size_t kFewestRows = 50;
  const Survey& survey = problem.survey();
  if (!problem.validation().empty() || problem.rows() < kFewestRows) return 0;
  return survey.sample_is_everything ? problem.rows() / 6
                                     : std::min<size_t>(survey.sample.size() / 2, problem.rows() / 20);
}

/// Its few trials together should take less than a pass.
size_t rows_for_pilot(const Problem& problem) {
  const size_t affordable = size_t{2'000'000} * problem.rows() / (problem.bytes() / 4 * problem.shape().width);
  return std::clamp<size_t>(affordable, 2000, std::clamp<size_t>(problem.rows() / 16, 6000, 32'000));
}

}  // namespace

Plan make_plan(Session& session, Problem& problem, const ModelData* known) {
  const Options& options = session.options();
  session.begin_stage("tuning");
  const bool leaves_descent_open = !options.method && !options.update && !options.batch_size && !options.rate &&
                                   !options.decay && !options.passes && !options.no_average && known == nullptr;
  // Products of features magnify a heavy tail or a long document, and these models have no search that would tell.
  if (!problem.shape().is_linear() && !options.no_scale && known == nullptr) {
    if (looks_like_words(problem.reading().schema, problem.survey())) {
      problem.set_scaling(Scaling::kWords);
    } else if (problem.target().has_classes()) {
      problem.set_scaling(Scaling::kTight);
    }
  }
  const bool finishes = leaves_descent_open && can_solve_exactly(problem);
  Plan plan{.tuning = {.penalty = {options.l1.value_or(0), options.l2.value_or(0)}, .scaling = problem.scaling()},
            .descends = options.method != Method::kLbfgs,
            .uses_lbfgs = finishes || options.method == Method::kLbfgs};
  if (options.device == Device::kCuda && !plan.uses_lbfgs && method_of(options) == Method::kSgd)
    fail("--device cuda needs --method minibatch, batch or lbfgs here, since this run would have no finish by L-BFGS");
  if (options.device == Device::kCuda && method_of(options) == Method::kMinibatch && problem.engine() != nullptr)
    fail<UsageError>(
        "mini-batches on --device cuda take no shards. Run one process without --shards, or pass --method batch");
  // More passes over new rows alone would crowd out what a model knew.
  const bool adds_rows = known != nullptr && !options.validate && method_of(options) != Method::kBatch;
  plan.stops_early = !plan.uses_lbfgs && !options.passes && !adds_rows;
  if (plan.stops_early) plan.held_out = rows_to_hold_out(problem);

  const bool is_left_open = !options.l1 && !options.l2 && options.update != Update::kPlain && known == nullptr;
  // Descent on many rows needs no penalty: it sees each row a few times at most, and then stops. Nor does one pass.
  const bool may_overfit = problem.survey().sample_is_everything && options.passes != 1;
  const bool needs_penalty = is_left_open && (plan.uses_lbfgs || (may_overfit && can_solve_exactly(problem)));
  if (finishes || needs_penalty) {
    const bool may_rescale = finishes && !options.no_scale && !options.l1 && !options.l2;
    plan.tuning = search_penalty(session, problem, may_rescale);
  }
  // Few rows take many passes, in which a network would otherwise learn them by heart.
  if (problem.shape().kind == ModelKind::kMlp && is_left_open && !plan.uses_lbfgs &&
      problem.survey().sample_is_everything)
    plan.tuning.penalty.l2 =
        two_digits((problem.target().has_classes() ? 2 : 0.2) / static_cast<double>(problem.rows()));
  // The search's predictions speak for the optimum, which only L-BFGS reaches, and only if it may run to the end.
  if (!plan.uses_lbfgs || options.passes) plan.tuning.held_out = {};
  if (!finishes) plan.tuning.nearby.reset();
  if (!plan.descends) return plan;

  plan.rate = options.rate.value_or(0);
  if (!options.rate) {
    const Records sample = problem.survey().sample;
    const size_t rows = rows_for_pilot(problem);
    const Batch batch = problem.featuriser().batch_of(sample.first(std::min(rows, sample.size())));
    const Weights start =
        known != nullptr ? known->weights : starting_weights(problem.shape(), problem.target(), options);
    plan.rate = search_rate(descent_settings(session, problem, plan), start, problem.shape().slots, batch,
                            options.no_scale ? INFINITY : 30, session.pool());
  }
  check_rate(descent_settings(session, problem, plan).rule);
  return plan;
}

Weights starting_weights(const Problem& problem, const Options& options) {
  Weights weights = starting_weights(problem.shape(), problem.target(), options);
  const Method method = method_of(options);
  // A descent starts its slots as it meets them, which its copies on shards could not do alike.
  const bool starts_slots_itself = (method == Method::kSgd || method == Method::kMinibatch) && !problem.engine();
  if (weights.shape.is_linear() || starts_slots_itself) return weights;
  weights.extend(problem.shape().slots);
  const Batch sample = problem.featuriser().batch_of(problem.survey().few());
  randomise_slots(weights.shape, options.seed.value_or(0), sample.rows(), weights.table(), set_plainly);
  return weights;
}

double lbfgs_tolerance(const Options& options, const Problem& problem, const Plan& plan) {
  constexpr double kLastDigit = 1e-13;
  constexpr double kTight = 1e-9;
  constexpr double kLoose = 1e-6;
  const Shape shape = problem.shape();
  const bool is_small = problem.bytes() * shape.width <= uint64_t{1} << 21;
  if (!shape.is_linear()) return kLoose;
  if (!plan.descends) return is_small ? kLastDigit : kTight;

  // Knots and crosses have many directions that hardly change a prediction.
  const bool is_extended = options.knots || !options.cross.empty();
  if (is_extended || (problem.engine() != nullptr && !problem.engine()->remembers())) return kLoose;
  if (is_small) return shape.slots > 1 ? kTight : kLastDigit;
  // Sampling error costs about weights / rows of the loss, which dwarfs what a finish leaves.
  const double sampling_error = static_cast<double>(shape.size()) / static_cast<double>(problem.rows());
  return std::clamp(1e-4 * sampling_error, shape.slots > 1 ? kLoose : kTight, 3e-5);
}

DescentSettings descent_settings(const Session& session, const Problem& problem, const Plan& plan) {
  // Before a finish on dense columns, the penalty would only slow the pass down.
  const Penalty penalty = plan.uses_lbfgs && problem.shape().slots <= 1 ? Penalty{} : plan.tuning.penalty;
  DescentSettings settings =
      descent_settings(session.options(), problem.target(), *problem.reading().vocabulary, penalty, problem.rows());
  settings.rule.rate = plan.rate;
  return settings;
}

void Plan::check(const kernels::LossFunction& loss, bool is_in_lbfgs) const {
  expect_well_formed(tuning.scaling <= Scaling::kWords && (is_in_lbfgs ? uses_lbfgs : descends));
  for (const double number : {rate, tuning.penalty.l1, tuning.penalty.l2})
    expect_well_formed(number >= 0 && number < 1e38);
  const Predictions& judged = tuning.held_out;
  expect_well_formed(judged.scores.size() == judged.labels.size() * loss.width() &&
                     judged.weights.size() == judged.labels.size());
  for (const float label : judged.labels) {
    expect_well_formed(!takes_classes(loss.kind) ||
                       (label >= 0 && label < static_cast<float>(std::max<size_t>(2, loss.outputs))));
  }
}

}  // namespace schuss
