#include "study/race.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "study/hold_out.h"
#include "study/race_verdict.h"
#include "train/plan.h"
#include "train/stepper.h"
#include "train/stored_pass.h"

namespace schuss {
namespace {

constexpr uint64_t kPasses = 5;
constexpr uint64_t kMostBatchPasses = 200;

/// What all descents share.
struct Course {
  Session& session;
  const Problem& problem;
  HoldOut split;
  Dataset validation;
  double baseline = 0;
};

/// One descent against the clock.
class Runner {
 public:
  Runner(const Course& course, const Options& options, const DescentSettings& settings)
      : course_(course),
        problem_(course.problem),
        descent_(settings, starting_weights(problem_, options)),
        monitor_(monitor_for(options, course.split.training_rows)),
        result_{.method = method_of(options), .rate = settings.rule.rate, .loss_after_one_pass = NAN} {
    descent_.extend(problem_.shape().slots, problem_.reading().vocabulary->own_slots());
    result_.batch_size = result_.method == Method::kBatch ? course.split.training_rows : settings.batch_size;
    result_.name = name_of(result_);
    // Within the first pass the measurements are a doubling apart, each after a whole step.
    const uint64_t first_rows = std::min<uint64_t>(course.split.training_rows / 256, 256);
    next_measurement_ = std::max<uint64_t>(1, first_rows / settings.batch_size) * settings.batch_size;
  }

  /// Unless the passes are given, batch descent goes on until it has reached the mark.
  Contestant run(std::optional<double> mark) {
    const std::optional<uint64_t>& given = course_.session.options().passes;
    const bool chases = !given && result_.method == Method::kBatch;
    try {
      for (; pass_ < given.value_or(chases ? kMostBatchPasses : kPasses); ++pass_) {
        if (chases && pass_ >= kPasses && mark && reaches(result_.points.back().loss, *mark, course_.baseline)) break;
        result_.method == Method::kBatch ? make_batch_step() : make_pass();
        end_pass(given.value_or(kMostBatchPasses));
      }
      result_.diverged =
          result_.points.back().loss > 10 * std::max(std::abs(course_.baseline), result_.points.front().loss);
    } catch (const Divergence&) {
      result_.diverged = true;
    }
    return std::move(result_);
  }

 private:
  void make_pass() {
    Session& session = course_.session;
    const PassOrder order(problem_.store(), session.seed(), pass_, course_.split.training_range);
    const uint64_t pass_rows = course_.split.training_rows;
    passes_.run(order, 0, problem_.featuriser(), [&](const kernels::Rows& rows) {
      session.stop_if_requested();
      for (size_t done = 0; done < rows.count;) {
        const bool measures = pass_ == 0 && 4 * next_measurement_ < 3 * pass_rows;
        const size_t count =
            std::min<uint64_t>(rows.count - done, measures ? next_measurement_ - monitor_.rows() : UINT64_MAX);
        stepper_.learn(rows.slice(done, count), problem_.target().cost_unit(), 0, descent_, monitor_);
        done += count;
        if (!measures || monitor_.rows() < next_measurement_) continue;
        measure(static_cast<double>(next_measurement_) / static_cast<double>(pass_rows));
        next_measurement_ *= 2;
      }
      session.report(monitor_.rows(), std::nullopt, pass_ + 1, &monitor_);
    });
    descent_.finish_step();
  }

  void make_batch_step() {
    Session& session = course_.session;
    session.stop_if_requested();
    if (!objective_) {
      objective_.emplace(Dataset(problem_.store(), session.seed(), course_.split.training_range, problem_.featuriser(),
                                 session.pool()),
                         problem_.target().loss_function(), session.pool());
    }
    const Weights weights = descent_.latest();
    Weights gradient(weights.shape);
    const double cost = objective_->evaluate(weights, gradient) * problem_.target().cost_unit();
    descent_.step(gradient);
    monitor_.add_batch(cost, cost, 0);
    session.report(monitor_.rows(), std::nullopt, pass_ + 1, &monitor_);
  }

  /// A very long run is measured at intervals of 1%.
  void end_pass(uint64_t last_pass) {
    const auto passes = static_cast<double>(pass_ + 1);
    if (pass_ < kMostBatchPasses || pass_ + 1 == last_pass || passes >= 1.01 * result_.points.back().passes)
      measure(passes);
    if (pass_ == 0) result_.loss_after_one_pass = result_.points.back().loss;
  }

  void measure(double passes) {
    seconds_ += clock_.seconds();
    const Target& target = problem_.target();
    ThreadPool alone(1);  // within a pass, the session's threads are busy with it
    const double loss =
        predict(course_.validation, descent_.result(), alone).mean_cost(target.loss_function()) * target.cost_unit();
    if (!std::isfinite(loss)) throw Divergence("the cost overflowed");
    result_.points.push_back({passes, seconds_, loss});
    clock_ = {};
  }

  const Course& course_;
  const Problem& problem_;
  Descent descent_;
  CostMonitor monitor_;
  Contestant result_;
  StoredPasses passes_{course_.session.pool()};
  Stepper stepper_;
  std::optional<CpuObjective> objective_;
  uint64_t pass_ = 0;
  uint64_t next_measurement_ = 0;  // rows
  double seconds_ = 0;
  Stopwatch clock_;  // since the last measurement
};

}  // namespace

Comparison race(Session& session, Problem& problem, const std::vector<Options>& descents) {
  Course course{session, problem, hold_out(problem, 6)};
  course.validation = Dataset(course.split.validation, problem.featuriser(), session.pool());
  Comparison comparison{.input = describe_input(session, problem, course.split.validation)};
  course.baseline = comparison.input.trace.baseline;

  const Observer silent{.stop = session.stop_flag()};
  std::optional<Penalty> penalty;
  session.begin_stage("learning");
  for (Options options : descents) {
    // Each descent is planned as train would plan it, but the search for a penalty would only repeat itself.
    if (penalty) std::tie(options.l1, options.l2) = std::pair(penalty->l1, penalty->l2);
    options.passes = options.passes.value_or(kPasses);
    Session planning(options, silent);
    const Plan plan = make_plan(planning, problem, nullptr);
    penalty = plan.tuning.penalty;
    comparison.contestants.push_back(
        Runner(course, options, descent_settings(planning, problem, plan)).run(mark_of(comparison.contestants)));
  }
  add_verdict(session.options(), comparison);
  return comparison;
}

}  // namespace schuss
