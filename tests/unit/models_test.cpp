// The contract that every model keeps, whatever its forward and backward pass.

#include <gtest/gtest.h>

#include "base/archive.h"
#include "instruction_sets.h"
#include "model/objective.h"
#include "model/scores.h"
#include "optim/descent.h"
#include "property.h"
#include "random_rows.h"
#include "reference.h"
#include "reference_models.h"

namespace schuss::test {
namespace {

SUITE_ON_EACH_INSTRUCTION_SET(Models);

struct Specimen {
  RowRecipe recipe;
  Batch batch;
  Weights weights;
};

/// Has the model's own random start in every slot, and then noise in the weights that start at zero.
Specimen specimen_of(const Options& options, const RowRecipe& recipe) {
  Specimen made{recipe, random_rows(recipe),
                Weights(shape_for(options, recipe.columns, recipe.loss.outputs, recipe.slots))};
  Random random(recipe.seed);
  for (const size_t index : weights_in_use(made.weights.shape))
    made.weights.values[index] = uniform(random, -0.5F, 0.5F);
  return made;
}

Specimen draw_specimen(size_t most_rows) {
  Options options;
  options.model = *rc::gen::element(ModelKind::kLinear, ModelKind::kFm, ModelKind::kMlp);
  if (options.model == ModelKind::kFm) options.rank = *between(1, 9);
  for (size_t layers = *between(1, 3); options.model == ModelKind::kMlp && layers > 0; --layers)
    options.hidden.push_back(*between(1, 11));
  return specimen_of(options, {.loss = *rc::gen::element(kSquaredLoss, kLogisticLoss, kSoftmaxLoss),
                               .count = *between(1, most_rows),
                               .columns = *between(1, 10),
                               .slots = *between(0, 8),
                               .valued = *rc::gen::arbitrary<bool>(),
                               .weighted = *rc::gen::arbitrary<bool>(),
                               .offsets = *rc::gen::arbitrary<bool>(),
                               .seed = *between(1, 1'000'000)});
}

Buffer<float> scores_of(const Weights& weights, const Batch& batch) {
  Buffer<float> scores(batch.count * weights.shape.score_width());
  score(weights, batch.rows(), scores.data());
  return scores;
}

Weights summed_gradient(const Specimen& made) {
  const Shape& shape = made.weights.shape;
  Weights gradient(shape);
  Buffer<float> scores(made.batch.count * shape.score_width());
  ModelPass pass;
  pass.forward(shape, made.weights.view(), made.batch.rows(), scores.data());
  pass.backward(shape, made.weights.view(), made.recipe.loss, made.batch.rows(), scores.data(), gradient.table());
  return gradient;
}

DescentSettings draw_descent(const Specimen& made) {
  return {.loss = made.recipe.loss,
          .rule = {.kind = *rc::gen::element(Update::kAdaptive, Update::kPlain, Update::kMomentum, Update::kAdam,
                                             Update::kFtrl),
                   .rate = 0.001,
                   .l2 = *rc::gen::element(0.0, 0.1)},
          .batch_size = *rc::gen::element<uint64_t>(1, 7, 60),
          .averages = true};
}

TEST_P(Models, ScoresFollowTheDefinitionAndGradientsTheDifferences) {
  check_property([] {
    const Specimen made = draw_specimen(3);
    const Shape& shape = made.weights.shape;
    const kernels::Rows rows = made.batch.rows();
    Doubles weights = to_doubles(made.weights);
    const Buffer<float> scores = scores_of(made.weights, made.batch);
    for (size_t r = 0; r < rows.count; ++r) {
      const Doubles expected = model_scores(shape, weights, rows, r);
      for (size_t k = 0; k < expected.size(); ++k)
        RC_ASSERT(std::abs(scores[r * shape.score_width() + k] - expected[k]) < 1e-4);
    }

    Weights gradient = summed_gradient(made);
    const std::vector<size_t> in_use = weights_in_use(shape);
    for (size_t i = 0; i < in_use.size(); i += 1 + in_use.size() / 12) {
      constexpr double kStep = 1e-7;
      const double before = model_loss(made.recipe.loss, shape, weights, rows);
      weights[in_use[i]] += kStep;
      const double slope = (model_loss(made.recipe.loss, shape, weights, rows) - before) / kStep;
      weights[in_use[i]] -= kStep;
      RC_ASSERT(std::abs(gradient.values[in_use[i]] - slope) < 1e-4 * (1 + std::abs(slope)));
    }
    for (const size_t index : in_use) gradient.values[index] = 0;
    RC_ASSERT(std::ranges::count(gradient.values, 0.0F) == std::ssize(gradient.values));  // padding stays zero
  });
}

double error_of_a_plain_step(const Specimen& made) {
  constexpr double kRate = 0.25;
  const size_t rows = made.batch.count;
  Descent descent({.loss = made.recipe.loss, .rule = {.kind = Update::kPlain, .rate = kRate}, .batch_size = rows},
                  made.weights);
  Buffer<float> scores(rows * made.weights.shape.score_width());
  descent.learn(made.batch.rows(), scores.data());
  Doubles expected = to_doubles(made.weights);
  const Weights gradient = summed_gradient(made);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] -= kRate * gradient.values[i] / static_cast<double>(rows);
  return largest_difference(to_doubles(descent.latest()), expected);
}

TEST_P(Models, APlainStepFollowsTheGradient) {
  check_property([] { RC_ASSERT(error_of_a_plain_step(draw_specimen(*rc::gen::element<size_t>(1, 70))) < 1e-4); });
}

TEST(AnyModel, LearnsTheSameHoweverRowsAreCutLookedAtOrStored) {
  check_property([] {
    const Specimen made = draw_specimen(150);
    const DescentSettings settings = draw_descent(made);
    const size_t width = made.weights.shape.score_width();
    Weights start(made.weights.shape.without_slots());  // so that the slots get their random start
    std::copy_n(made.weights.values.begin(), start.values.size(), start.values.begin());
    Descent whole(settings, start);
    whole.extend(made.recipe.slots);
    auto cut = std::make_unique<Descent>(whole);
    Buffer<float> scores(made.batch.count * width);
    whole.learn(made.batch.rows(), scores.data());

    Buffer<float> foretold(width);
    for (size_t first = 0, count = 0; first < made.batch.count; first += count) {
      count = std::min(*between(1, 40), made.batch.count - first);
      cut->score(made.batch.rows().slice(first, 1), foretold.data());
      RC_ASSERT(std::abs(foretold[0] - scores[first * width]) < 1e-4);
      cut->learn(made.batch.rows().slice(first, count), scores.data());
      ArchiveWriter archive;
      archive(*cut);
      cut = std::make_unique<Descent>(settings, start);
      ArchiveReader(archive.bytes())(*cut);
    }
    whole.finish_step();
    cut->finish_step();
    RC_ASSERT(to_doubles(cut->result()) == to_doubles(whole.result()));
  });
}

TEST(AnyModel, KeepsItsScoresWhenClassesComeOrChangePlaces) {
  check_property([] {
    const Specimen made = draw_specimen(4);
    const size_t outputs = made.recipe.loss.outputs;
    const size_t width = made.weights.shape.score_width();
    const Buffer<float> before = scores_of(made.weights, made.batch);
    const std::vector<size_t> order = outputs == 1 ? std::vector<size_t>{1, 0} : std::vector<size_t>{2, 0, 1};
    Weights reordered = made.weights;
    reordered.reorder_classes(order);
    const Buffer<float> after = scores_of(reordered, made.batch);
    Descent descent(draw_descent(made), made.weights);
    descent.set_loss({.kind = Loss::kSoftmax, .outputs = 11});
    const Buffer<float> wider = scores_of(descent.latest(), made.batch);

    for (size_t r = 0; r < made.batch.count; ++r) {
      const float offset = outputs == 1 && made.recipe.offsets ? made.batch.offsets[r] : 0;
      for (size_t k = 0; k < outputs; ++k) {
        const float expected = outputs == 1 ? 2 * offset - before[r] : before[r * width + order[k]];
        RC_ASSERT(std::abs(after[r * width + k] - expected) < 1e-4);
        RC_ASSERT(std::abs(wider[r * 16 + k] + offset - before[r * width + k]) < 1e-4);
      }
    }
  });
}

TEST(AnyModel, ScalesItsScoresWithTheLabel) {
  check_property([] {
    Specimen made = draw_specimen(4);
    RC_PRE(made.recipe.loss.outputs == 1U);
    made.batch.offsets.clear();
    Descent descent(draw_descent(made), made.weights);
    descent.multiply_all(0.25F);
    descent.shift_intercept(3);
    const Buffer<float> before = scores_of(made.weights, made.batch);
    const Buffer<float> after = scores_of(descent.latest(), made.batch);
    for (size_t r = 0; r < made.batch.count; ++r) RC_ASSERT(std::abs(after[r] - (before[r] / 4 + 3)) < 1e-4);
  });
}

TEST_P(Models, ALargeNetworkSkipsOnlyZeros) {
  const Specimen made =
      specimen_of({.hidden = {200, 24}}, {.loss = kSoftmaxLoss, .count = 37, .columns = 617, .slots = 8});
  EXPECT_LT(error_of_a_plain_step(made), 1e-4);
}

TEST(Network, StepsInTheSameBitsOnAnyThreads) {
  for (const kernels::LossFunction& loss : {kLogisticLoss, kSoftmaxLoss}) {
    const Specimen made = specimen_of({.hidden = {96, 40}}, {.loss = loss, .count = 450, .columns = 601, .slots = 40});
    const auto learn_on = [&](size_t threads) {
      Descent descent({.loss = loss,
                       .rule = {.kind = Update::kAdam, .rate = 0.01, .l2 = 0.01},
                       .batch_size = 130,
                       .threads = threads},
                      made.weights);
      Buffer<float> scores(made.batch.count * loss.width());
      descent.learn(made.batch.rows(), scores.data());
      descent.finish_step();
      return to_doubles(descent.latest());
    };
    const Doubles alone = learn_on(1);
    EXPECT_NE(alone, to_doubles(made.weights));
    for (const size_t threads : {2, 5}) EXPECT_EQ(learn_on(threads), alone) << threads;
  }
}

}  // namespace
}  // namespace schuss::test
