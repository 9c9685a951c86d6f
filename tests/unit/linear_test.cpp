#include "kernels/linear.h"

#include "instruction_sets.h"
#include "property.h"
#include "random_rows.h"
#include "reference.h"

namespace schuss::test {
namespace {

RowRecipe draw_recipe() {
  const size_t outputs = *between(0, 1) == 0 ? 1 : *between(0, 7) > 0 ? *between(2, 27) : *between(60, 160);
  return {.loss = {.kind = outputs == 1 ? Loss::kSquared : Loss::kSoftmax, .outputs = outputs},
          .count = *between(1, 20),
          .columns = *between(1, 20),
          .slots = *between(0, 2) == 0 ? 0 : *between(1, 30),
          .valued = *between(0, 1) == 1,
          .offsets = *between(0, 1) == 1,
          .seed = *between(0, 1'000'000)};
}

/// A slice, whose sparse entries do not start at 0.
kernels::Rows draw_tail(const Batch& batch) {
  const size_t first = *between(0, batch.count / 2);
  return batch.rows().slice(first, batch.count - first);
}

SUITE_ON_EACH_INSTRUCTION_SET(Linear);

TEST_P(Linear, ScoresAreThoseOfPlainLoops) {
  check_property([] {
    const RowRecipe recipe = draw_recipe();
    const Shape shape = recipe.shape();
    const Batch batch = random_rows(recipe);
    const kernels::Rows rows = draw_tail(batch);
    Random random(recipe.seed, 1);
    const Weights weights = random_weights(shape, random);
    Buffer<float> scores(rows.count * shape.width, NAN);
    kernels::score(rows, weights.view(), scores.data());

    const Doubles exact_weights = to_doubles(weights);
    Doubles expected;
    for (size_t r = 0; r < rows.count; ++r) {
      for (const double score : reference_scores(rows, r, shape, exact_weights)) expected.push_back(score);
    }
    RC_ASSERT(largest_difference({scores.begin(), scores.end()}, expected) < 1e-5);
  });
}

TEST_P(Linear, GradientsGrowAsInPlainLoops) {
  check_property([] {
    const RowRecipe recipe = draw_recipe();
    const Shape shape = recipe.shape();
    const Batch batch = random_rows(recipe);
    const kernels::Rows rows = draw_tail(batch);
    Random random(recipe.seed, 1);
    Weights gradient = random_weights(shape, random);
    Buffer<float> slopes(rows.count * shape.width);
    for (float& slope : slopes) slope = uniform(random, -1, 1);

    Doubles expected = to_doubles(gradient);
    for (size_t r = 0; r < rows.count; ++r) {
      for (const auto [index, value] : features_of(rows, r, shape)) {
        for (size_t k = 0; k < shape.width; ++k) expected[index + k] += value * slopes[r * shape.width + k];
      }
    }
    kernels::accumulate(rows, slopes.data(), gradient.table());
    RC_ASSERT(largest_difference(to_doubles(gradient), expected) < 1e-5);
  });
}

}  // namespace
}  // namespace schuss::test
