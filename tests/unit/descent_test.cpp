#include "optim/descent.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/archive.h"
#include "eager_descent.h"
#include "instruction_sets.h"
#include "model/objective.h"
#include "random_rows.h"

namespace schuss::test {
namespace {

struct RuleCase {
  kernels::UpdateRule rule;
  double tolerance;
};

constexpr double kRounding = 1e-5;
/// The adaptive rules use the processor's estimates of 1 / x and 1 / sqrt(x).
constexpr double kEstimatedRoots = 2e-3;
/// Momentum pays L2 for a gap in one proximal step instead of several, which differs in the second order.
constexpr double kJoinedSteps = 1e-3;

constexpr auto kRuleCases = std::to_array<RuleCase>({
    {{.kind = Update::kPlain, .rate = 0.05}, kRounding},
    {{.kind = Update::kPlain, .rate = 0.1, .decay = 10}, kRounding},
    {{.kind = Update::kPlain, .rate = 0.05, .l1 = 0.03}, kRounding},
    {{.kind = Update::kPlain, .rate = 0.05, .l2 = 0.5}, kRounding},
    {{.kind = Update::kPlain, .rate = 0.1, .decay = 20, .l1 = 0.02, .l2 = 0.3}, kRounding},
    {{.kind = Update::kMomentum, .rate = 0.01, .decay = 50}, kRounding},
    {{.kind = Update::kMomentum, .rate = 0.01, .l1 = 0.02}, kRounding},
    {{.kind = Update::kMomentum, .rate = 0.01, .l2 = 0.05}, kJoinedSteps},
    {{.kind = Update::kAdam, .rate = 0.02}, kRounding},
    {{.kind = Update::kAdam, .rate = 0.02, .decay = 10}, kRounding},
    {{.kind = Update::kAdaptive, .rate = 0.3}, kEstimatedRoots},
    {{.kind = Update::kAdaptive, .rate = 0.3, .decay = 30, .prior = 0.1F}, kEstimatedRoots},
    {{.kind = Update::kAdaptive, .rate = 0.3, .l2 = 0.1}, kEstimatedRoots},
    {{.kind = Update::kFtrl, .rate = 0.3}, kEstimatedRoots},
    {{.kind = Update::kFtrl, .rate = 0.3, .decay = 30, .l1 = 0.02, .l2 = 0.1, .prior = 0.1F}, kEstimatedRoots},
});

// 45 rows pass two ends of an epoch, and leave the last mini-batch short.
constexpr size_t kMinibatchRows = 13;
constexpr auto kDescentRecipes = std::to_array<RowRecipe>({
    {.loss = kSquaredLoss, .count = 45, .columns = 11},
    {.loss = kSquaredLoss, .count = 45, .columns = 3, .slots = 12, .valued = false},
    {.loss = kLogisticLoss, .count = 45, .columns = 8, .slots = 12, .weighted = true, .offsets = true},
    {.loss = kSoftmaxLoss, .count = 45, .columns = 3, .slots = 8, .weighted = true},
});

void for_each_descent_case(const std::function<void(const RuleCase&, const RowRecipe&, const Batch&)>& check) {
  for (size_t recipe = 0; recipe < kDescentRecipes.size(); ++recipe) {
    const Batch batch = random_rows(kDescentRecipes[recipe]);
    for (size_t rule = 0; rule < kRuleCases.size(); ++rule) {
      SCOPED_TRACE(fmt::format("recipe {}, rule {} ({})", recipe, rule, name_of(kRuleCases[rule].rule.kind)));
      check(kRuleCases[rule], kDescentRecipes[recipe], batch);
    }
  }
}

Buffer<float> learn_rows(Descent& descent, const kernels::Rows& rows) {
  Buffer<float> scores(rows.count * descent.shape().width);
  descent.learn(rows, scores.data());
  return scores;
}

void expect_steps_as_eager(const RuleCase& tested, const RowRecipe& recipe, const Batch& batch, size_t batch_size) {
  const Shape shape = recipe.shape();
  const bool is_adaptive = tested.rule.kind == Update::kAdaptive || tested.rule.kind == Update::kFtrl;
  EagerDescent eager(recipe.loss, tested.rule, shape);
  Doubles expected_scores;
  for (size_t first = 0; first < batch.count; first += batch_size) {
    const kernels::Rows rows = batch.rows().slice(first, std::min(batch_size, batch.count - first));
    for (size_t r = 0; r < rows.count; ++r) {
      for (const double score : reference_scores(rows, r, shape, eager.weights())) expected_scores.push_back(score);
    }
    if (batch_size == 1 && shape.width == 1) {
      eager.damped_step(rows);
    } else {
      eager.step(rows, static_cast<double>(is_adaptive ? batch_size : rows.count));
    }
  }

  Descent descent({.loss = recipe.loss, .rule = tested.rule, .batch_size = batch_size}, Weights(shape));
  const Buffer<float> scores = learn_rows(descent, batch.rows());
  descent.finish_step();
  EXPECT_LT(largest_difference(to_doubles(descent.result()), eager.weights()), tested.tolerance);
  EXPECT_LT(largest_difference({scores.begin(), scores.end()}, expected_scores), 3 * tested.tolerance);
}

/// Calls between_calls(descent) after every `call_rows` rows. Returns the scores, then the resulting weights.
Buffer<float> learn_in_calls(const DescentSettings& settings, const Shape& shape, const Batch& batch, size_t call_rows,
                             const std::function<void(Descent&)>& between_calls) {
  Descent descent(settings, Weights(shape));
  descent.extend(shape.slots, /*averaged_slots=*/shape.slots);
  Buffer<float> outcome;
  for (size_t first = 0; first < batch.count; first += call_rows) {
    const kernels::Rows rows = batch.rows().slice(first, std::min(call_rows, batch.count - first));
    for (const float score : learn_rows(descent, rows)) outcome.push_back(score);
    between_calls(descent);
  }
  descent.finish_step();
  const Weights result = descent.result();
  outcome.insert(outcome.end(), result.values.begin(), result.values.end());
  return outcome;
}

void expect_same_bits_with(size_t call_rows, const std::function<void(Descent&)>& between_calls) {
  for_each_descent_case([&](const RuleCase& tested, const RowRecipe& recipe, const Batch& batch) {
    for (const size_t batch_size : {size_t{1}, kMinibatchRows}) {
      const DescentSettings settings{
          .loss = recipe.loss, .rule = tested.rule, .batch_size = batch_size, .averages = true};
      EXPECT_TRUE(learn_in_calls(settings, recipe.shape(), batch, call_rows, between_calls) ==
                  learn_in_calls(settings, recipe.shape(), batch, batch.count, [](Descent&) {}))
          << "batch size " << batch_size << ", calls of " << call_rows;
    }
  });
}

SUITE_ON_EACH_INSTRUCTION_SET(Descents);

TEST_P(Descents, StochasticStepsAreThoseOfTheEagerRules) {
  for_each_descent_case([](const RuleCase& tested, const RowRecipe& recipe, const Batch& batch) {
    expect_steps_as_eager(tested, recipe, batch, 1);
  });
}

TEST_P(Descents, MinibatchStepsAreThoseOfTheEagerRules) {
  for_each_descent_case([](const RuleCase& tested, const RowRecipe& recipe, const Batch& batch) {
    expect_steps_as_eager(tested, recipe, batch, 2);
    expect_steps_as_eager(tested, recipe, batch, kMinibatchRows);
  });
}

TEST_P(Descents, BatchStepsAreThoseOfTheEagerRules) {
  ThreadPool pool(1);
  for_each_descent_case([&](const RuleCase& tested, const RowRecipe& recipe, const Batch& batch) {
    CpuObjective objective(dataset_of(batch, pool), recipe.loss, pool);
    Descent descent({.loss = recipe.loss, .rule = tested.rule, .batch_size = batch.count}, Weights(recipe.shape()));
    EagerDescent eager(recipe.loss, tested.rule, recipe.shape());
    Weights gradient(recipe.shape());
    for (int pass = 0; pass < 4; ++pass) {
      objective.evaluate(descent.latest(), gradient);
      descent.step(gradient);
      eager.step(batch.rows(), total_weight(batch.rows()));
    }
    EXPECT_LT(largest_difference(to_doubles(descent.result()), eager.weights()), tested.tolerance);
  });
}

TEST_P(Descents, BitsDoNotDependOnHowRowsAreCutIntoCalls) {
  for (const size_t call_rows : {1, 10}) expect_same_bits_with(call_rows, [](Descent&) {});
}

TEST(Descent, LookingAtTheWeightsChangesNoBit) {
  expect_same_bits_with(7, [](Descent& descent) {
    descent.latest();
    descent.result();
  });
}

TEST(Descent, SavingAndLoadingChangesNoBit) {
  expect_same_bits_with(7, [](Descent& descent) {
    ArchiveWriter writer;
    writer(descent);
    descent = Descent(descent.settings(), Weights(descent.shape()));
    ArchiveReader(writer.bytes())(descent);
  });
}

// Adam has no agreed way to pay a penalty, but any right one ends at the minimum of the stated objective.
TEST(Descent, EveryRuleEndsNearThePenalisedMinimum) {
  constexpr Penalty kPenalty{.l1 = 0.01, .l2 = 0.1};
  const RowRecipe recipe{.loss = kLogisticLoss, .count = 100, .columns = 4, .slots = 8};
  const Batch batch = random_rows(recipe);
  EagerDescent proximal(recipe.loss, {.kind = Update::kPlain, .rate = 2, .l1 = kPenalty.l1, .l2 = kPenalty.l2},
                        recipe.shape());
  for (int pass = 0; pass < 50; ++pass) proximal.step(batch.rows(), 100);

  for (kernels::UpdateRule rule : {kernels::UpdateRule{.kind = Update::kPlain, .rate = 0.1, .decay = 200},
                                   {.kind = Update::kMomentum, .rate = 0.01, .decay = 200},
                                   {.kind = Update::kAdam, .rate = 0.03, .decay = 200},
                                   {.kind = Update::kFtrl, .rate = 0.2}}) {
    rule.l1 = kPenalty.l1;
    rule.l2 = kPenalty.l2;
    for (const size_t batch_size : {1, 10}) {
      Descent descent({.loss = recipe.loss, .rule = rule, .batch_size = batch_size}, Weights(recipe.shape()));
      for (size_t pass = 0; pass < 300 * batch_size; ++pass) learn_rows(descent, batch.rows());
      EXPECT_LT(largest_difference(to_doubles(descent.result()), proximal.weights()), 0.02)
          << name_of(rule.kind) << ", batch size " << batch_size;
    }
  }
}

TEST(Descent, TheAverageWeighsRowsByTheSquareOfTheirNumber) {
  const RowRecipe recipe{.loss = kSquaredLoss, .count = 80, .columns = 3, .slots = 5};
  const Batch batch = random_rows(recipe);
  Descent descent({.loss = recipe.loss, .rule = {.rate = 0.3}, .averages = true, .epoch_rows = 16},
                  Weights(recipe.shape()));
  descent.extend(recipe.slots, /*averaged_slots=*/recipe.slots);
  Doubles expected(recipe.shape().size());
  for (size_t epoch = 0; epoch < 5; ++epoch) {
    learn_rows(descent, batch.rows().slice(16 * epoch, 16));
    const double share = (std::pow(epoch + 1, 3) - std::pow(epoch, 3)) / 125;  // the integral of t^2
    const Doubles latest = to_doubles(descent.latest());
    for (size_t i = 0; i < expected.size(); ++i) expected[i] += share * latest[i];
  }
  EXPECT_LT(largest_difference(to_doubles(descent.result()), expected), kRounding);
}

TEST(Descent, StartsFromTheGivenWeights) {
  for_each_descent_case([](const RuleCase& tested, const RowRecipe& recipe, const Batch& /*batch*/) {
    Random random(3);
    const Weights start = random_weights(recipe.shape(), random);
    const Descent descent({.loss = recipe.loss, .rule = tested.rule}, start);
    EXPECT_LT(largest_difference(to_doubles(descent.result()), to_doubles(start)), kRounding);
  });
}

TEST(DescentLimits, ARefusalToGrowLeavesItAsItWas) {
  Descent descent({.rule = {.rate = 0.1}, .averages = true}, Weights(Shape{.columns = 2, .slots = 5}));
  const Shape before = descent.shape();
  EXPECT_ANY_THROW(descent.extend(size_t{1} << 31, 5));
  EXPECT_EQ(descent.shape(), before);
  EXPECT_EQ(descent.result().values.size(), before.size());
}

}  // namespace
}  // namespace schuss::test
