#include "optim/lbfgs.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "base/archive.h"
#include "random_rows.h"
#include "reference.h"

namespace schuss::test {
namespace {

constexpr auto kSmoothLosses = std::to_array<kernels::LossFunction>({
    kSquaredLoss,
    kLogisticLoss,
    kSoftmaxLoss,
    {.kind = Loss::kHuber, .parameter = 0.5F},
    {.kind = Loss::kPoisson},
    {.kind = Loss::kHinge, .rounding = 1},
});
constexpr double kLbfgsTolerance = 1e-10;
constexpr double kFlat = 1e-4;

class Minimisation {
 public:
  Minimisation(const RowRecipe& recipe, Batch batch)
      : recipe_(recipe),
        batch_(std::move(batch)),
        objective_(dataset_of(batch_, pool_), recipe.loss, pool_),
        moments_(dataset_of(batch_, pool_), recipe.shape()) {}
  explicit Minimisation(const RowRecipe& recipe) : Minimisation(recipe, random_rows(recipe)) {}

  Lbfgs start(Penalty penalty) const { return {Weights(recipe_.shape()), penalty, kLbfgsTolerance}; }
  Preconditioner preconditioner(Penalty penalty) const { return {moments_, 0.25, penalty.l2, penalty.l1 > 0}; }

  void advance(Lbfgs& solver, Penalty penalty, int most_passes) {
    const Preconditioner inverse = preconditioner(penalty);
    for (int pass = 0; pass < most_passes && !solver.converged(); ++pass) solver.advance(objective_, inverse);
  }
  void expect_minimum(const Lbfgs& solver, Penalty penalty) const {
    SCOPED_TRACE(name_of(recipe_.loss.kind));
    EXPECT_TRUE(solver.converged());
    EXPECT_LT(distance_from_optimality(recipe_.loss, batch_.rows(), penalty, solver.weights()), kFlat);
    EXPECT_NEAR(solver.value(), reference_objective(recipe_.loss, batch_.rows(), penalty, solver.weights()), 1e-6);
  }
  Weights expect_to_find_minimum(Penalty penalty, int most_passes) {
    Lbfgs solver = start(penalty);
    advance(solver, penalty, most_passes);
    expect_minimum(solver, penalty);
    return solver.weights();
  }

 private:
  ThreadPool pool_{1};
  RowRecipe recipe_;
  Batch batch_;
  CpuObjective objective_;
  SecondMoments moments_;
};

RowRecipe mixed_recipe(const kernels::LossFunction& loss) {
  return {.loss = loss, .count = 300, .columns = 6, .slots = 20, .weighted = true, .offsets = true};
}

TEST(Lbfgs, EndsWhereTheGradientIsZero) {
  for (const kernels::LossFunction& loss : kSmoothLosses) {
    Minimisation problem(mixed_recipe(loss));
    problem.expect_to_find_minimum({}, 100);
    problem.expect_to_find_minimum({.l2 = 0.05}, 100);
  }
}

TEST(Lbfgs, UnderL1EndsWhereZeroIsASubgradient) {
  for (const kernels::LossFunction& loss : kSmoothLosses) {
    Minimisation problem(mixed_recipe(loss));
    for (const Penalty penalty : {Penalty{.l1 = 0.01}, Penalty{.l1 = 0.01, .l2 = 0.05}}) {
      const Weights weights = problem.expect_to_find_minimum(penalty, 200);
      int zero_slots = 0;
      for (size_t slot = 0; slot < weights.shape.slots; ++slot) zero_slots += *weights.view().slot(slot) == 0 ? 1 : 0;
      EXPECT_GT(zero_slots, 0) << name_of(loss.kind);
      EXPECT_NE(weights.values[loss.outputs > 1 ? 1 : 0], 0) << name_of(loss.kind);
    }
  }
}

TEST(Lbfgs, NeedsFewPassesForNearlyEqualColumns) {
  const RowRecipe recipe{.loss = kSquaredLoss, .count = 300, .columns = 12};
  Batch batch = random_rows(recipe);
  for (size_t r = 0; r < batch.count; ++r) {
    float* row = &batch.dense[r * batch.stride()];
    for (size_t j = 1; j + 1 < batch.columns; ++j) row[j] = row[0] + row[j] / static_cast<float>(10 * j);
  }
  Minimisation(recipe, batch).expect_to_find_minimum({}, 20);
}

TEST(Lbfgs, GoesOnToTheMinimumOfAnotherPenalty) {
  Minimisation problem(mixed_recipe(kLogisticLoss));
  Lbfgs solver = problem.start({.l2 = 1});
  problem.advance(solver, {.l2 = 1}, 100);
  for (const Penalty penalty : {Penalty{.l2 = 0.01}, Penalty{.l2 = 0.1}}) {
    solver.change_penalty(penalty, problem.preconditioner(penalty));
    problem.advance(solver, penalty, 100);
    problem.expect_minimum(solver, penalty);
  }
}

TEST(Lbfgs, SavingAndLoadingChangesNoBit) {
  constexpr Penalty kPenalty{.l1 = 0.003, .l2 = 0.01};
  Minimisation problem(mixed_recipe(kSoftmaxLoss));
  Lbfgs unbroken = problem.start(kPenalty);
  problem.advance(unbroken, kPenalty, 12);
  Lbfgs resumed = problem.start(kPenalty);
  for (int pass = 0; pass < 12; ++pass) {
    ArchiveWriter writer;
    writer(resumed);
    resumed = problem.start(kPenalty);
    ArchiveReader(writer.bytes())(resumed);
    problem.advance(resumed, kPenalty, 1);
  }
  EXPECT_EQ(to_doubles(resumed.weights()), to_doubles(unbroken.weights()));
}

}  // namespace
}  // namespace schuss::test
