#include "model/objective.h"

#include <gtest/gtest.h>

#include "random_rows.h"
#include "reference.h"

namespace schuss::test {
namespace {

/// The gradient, then the loss.
Doubles evaluate_on(size_t threads, const RowRecipe& recipe, const Batch& batch, const Weights& weights) {
  ThreadPool pool(threads);
  const Dataset dataset = dataset_of(batch, pool);
  EXPECT_GE(dataset.parts(), 8U);
  CpuObjective objective(dataset, recipe.loss, pool);
  Weights gradient(recipe.shape());
  objective.evaluate(Weights(recipe.shape()), gradient);  // which must leave nothing behind
  const double loss = objective.evaluate(weights, gradient);
  Doubles outcome = to_doubles(gradient);
  outcome.push_back(loss);
  return outcome;
}

TEST(CpuObjective, IsTheWeightedMeanInTheSameBitsOnAnyThreads) {
  for (const kernels::LossFunction& loss : {kLogisticLoss, kSoftmaxLoss, {.kind = Loss::kSoftmax, .outputs = 9}}) {
    const RowRecipe recipe{.loss = loss, .count = 7001, .columns = 17, .slots = 16, .weighted = true, .offsets = true};
    const Batch batch = random_rows(recipe);
    Random random(4);
    const Weights weights = random_weights(recipe.shape(), random);

    const Totals totals = reference_totals(loss, batch.rows(), recipe.shape(), to_doubles(weights));
    Doubles expected = totals.gradient;
    expected.push_back(totals.loss);
    for (double& sum : expected) sum /= totals.weight;
    const Doubles alone = evaluate_on(1, recipe, batch, weights);
    EXPECT_LT(largest_difference(alone, expected), 1e-6);
    for (const size_t threads : {2, 3, 8}) EXPECT_EQ(evaluate_on(threads, recipe, batch, weights), alone) << threads;
  }
}

}  // namespace
}  // namespace schuss::test
