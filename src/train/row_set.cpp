#include "train/row_set.h"

#include "engine/sharded_objective.h"
#include "train/device.h"

namespace schuss {

RowSet::RowSet(Session& session, const Problem& problem, RankRange range)
    : session_(session), problem_(problem), range_(range) {
  if (problem.engine() == nullptr)
    dataset_ = Dataset(problem.store(), session.seed(), range, problem.featuriser(), session.pool());
}

std::unique_ptr<Objective> RowSet::objective(const kernels::LossFunction& loss) const {
  if (problem_.engine() == nullptr)
    return objectives_on_device(session_.options())(dataset_, problem_.rows(), loss, session_.pool());
  GradientRound::Setup setup{FeatureRecipe::of(problem_.featuriser()), session_.seed(), {range_}, {loss}};
  return std::make_unique<ShardedObjective>(*problem_.engine(), std::move(setup), session_.pool());
}

}  // namespace schuss
