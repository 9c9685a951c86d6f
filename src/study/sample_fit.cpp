#include "study/sample_fit.h"

#include "train/early_stopping.h"
#include "train/stepper.h"
#include "train/stored_pass.h"

namespace schuss {

SampleFitter::SampleFitter(Session& session, Problem& problem)
    : session_(session), problem_(problem), plan_(make_plan(session, problem, nullptr)) {
  if (is_exact()) moments_.emplace(second_moments(problem, session.pool()));
}

Weights SampleFitter::fit(const Subset& subset, const Dataset& validation, Weights earlier, ThreadPool& pool) const {
  if (!is_exact()) return descend(subset, validation, pool);
  if (earlier.values.empty()) earlier = starting_weights(problem_.shape(), problem_.target(), {});
  earlier.extend(problem_.shape().slots);
  return solve(subset, std::move(earlier), pool);
}

/// A penalty that schuss chose is a prior belief, which weighs more against fewer rows.
Penalty SampleFitter::penalty_for(uint64_t rows) const {
  const Penalty& penalty = plan_.tuning.penalty;
  if (session_.options().l1 || session_.options().l2) return penalty;
  return {.l2 = penalty.l2 * static_cast<double>(problem_.rows()) / static_cast<double>(rows)};
}

Weights SampleFitter::solve(const Subset& subset, Weights start, ThreadPool& pool) const {
  constexpr double kTolerance = 2e-5;
  constexpr int kMostPasses = 200;
  const Penalty penalty = penalty_for(subset.rows);
  const Preconditioner preconditioner = preconditioner_for(moments_.value(), problem_.target(), penalty);
  CpuObjective objective(subset.range
                             ? Dataset(problem_.store(), session_.seed(), *subset.range, problem_.featuriser(), pool)
                             : subset.at_hand,
                         smooth_loss(problem_.target()), pool);
  Lbfgs lbfgs(std::move(start), penalty, kTolerance);
  for (int pass = 0; pass < kMostPasses && !lbfgs.converged(); ++pass) {
    session_.stop_if_requested();
    lbfgs.advance(objective, preconditioner);
  }
  return lbfgs.weights();
}

Weights SampleFitter::descend(const Subset& subset, const Dataset& validation, ThreadPool& pool) const {
  constexpr uint64_t kMostPasses = 30;
  const Target& target = problem_.target();
  DescentSettings settings = descent_settings(session_.options(), target, *problem_.reading().vocabulary,
                                              penalty_for(subset.rows), subset.rows);
  settings.rule.rate = plan_.rate;
  Descent descent(settings, starting_weights(problem_.shape(), target, session_.options()));
  descent.extend(problem_.shape().slots, problem_.reading().vocabulary->own_slots());
  Buffer<float> scores;
  const auto learn = [&](const kernels::Rows& rows) {
    session_.stop_if_requested();
    descent.learn(rows, scratch(scores, rows.count * problem_.shape().score_width()));
  };

  StoredPasses passes(pool);
  Dataset::Scratch room;
  EarlyStopping stopping(2e-3, 1);
  Weights best;
  for (uint64_t pass = 0; pass < kMostPasses && !stopping.should_stop(); ++pass) {
    if (subset.range) {
      passes.run(PassOrder(problem_.store(), session_.seed(), pass, *subset.range), 0, problem_.featuriser(), learn);
    } else {
      for (size_t i = 0; i < subset.at_hand.parts(); ++i) learn(subset.at_hand.part(i, room));
    }
    Weights weights = descent.result();
    if (stopping.add(predict(validation, weights, pool).mean_cost(target.loss_function())) || pass == 0)
      best = std::move(weights);
  }
  return best;
}

}  // namespace schuss
