#include "kernels/loss.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "instruction_sets.h"
#include "kernels/softmax.h"
#include "random_rows.h"
#include "reference.h"

namespace schuss::test {
namespace {

constexpr auto kEveryLoss = std::to_array<kernels::LossFunction>({
    {.kind = Loss::kSquared},
    {.kind = Loss::kLogistic},
    {.kind = Loss::kSoftmax, .outputs = 2},
    {.kind = Loss::kSoftmax, .outputs = 8},
    {.kind = Loss::kSoftmax, .outputs = 11},
    {.kind = Loss::kSoftmax, .outputs = 140},
    {.kind = Loss::kHinge},
    {.kind = Loss::kHinge, .rounding = 0.5F},
    {.kind = Loss::kHuber, .parameter = 1.35F},
    {.kind = Loss::kQuantile, .parameter = 0.9F},
    {.kind = Loss::kQuantile, .parameter = 0.2F, .rounding = 0.5F},
    {.kind = Loss::kPoisson},
});

/// The count leaves the last vector partly empty.
struct ScoredRows {
  ScoredRows(const kernels::LossFunction& loss, float largest_score, bool weighted)
      : width(loss.width()), batch(random_rows({.loss = loss, .count = 147, .columns = 2, .weighted = weighted})) {
    Random random(2);
    for (size_t i = 0; i < batch.count * width; ++i) scores.push_back(uniform(random, -largest_score, largest_score));
  }
  Doubles scores_of(size_t row) const { return {scores.data() + row * width, scores.data() + (row + 1) * width}; }

  size_t width;
  Batch batch;
  Buffer<float> scores;
};

void for_each_scored_case(const std::function<void(const kernels::LossFunction&, const ScoredRows&)>& check) {
  for (const kernels::LossFunction& loss : kEveryLoss) {
    SCOPED_TRACE(name_of(loss.kind));
    check(loss, ScoredRows(loss, 3, /*weighted=*/true));
    // Beyond 89, e^score is no float.
    check(loss, ScoredRows(loss, loss.kind == Loss::kPoisson ? 30 : 200, /*weighted=*/false));
  }
}

double float_tolerance(double value) { return 3e-6 * (1 + std::abs(value)); }

SUITE_ON_EACH_INSTRUCTION_SET(Losses);

TEST_P(Losses, CostsAreThoseOfTheDefinition) {
  for_each_scored_case([](const kernels::LossFunction& loss, const ScoredRows& scored) {
    const kernels::Rows rows = scored.batch.rows();
    Buffer<float> costs(rows.count);
    const double total = kernels::costs(loss, rows, scored.scores.data(), costs.data());
    double expected_total = 0;
    for (size_t r = 0; r < rows.count; ++r) {
      const double expected = reference_loss(loss, scored.scores_of(r), rows.labels[r]);
      ASSERT_NEAR(costs[r], expected, float_tolerance(expected)) << "row " << r;
      expected_total += rows.weight(r) * expected;
    }
    EXPECT_NEAR(total, expected_total, float_tolerance(expected_total));
  });
}

TEST_P(Losses, SlopesAreFiniteDifferencesOfTheDefinition) {
  for_each_scored_case([](const kernels::LossFunction& loss, const ScoredRows& scored) {
    const kernels::Rows rows = scored.batch.rows();
    Buffer<float> slopes(scored.scores.size());
    kernels::slopes(loss, rows, scored.scores.data(), slopes.data());
    for (size_t r = 0; r < rows.count; ++r) {
      const Doubles expected = reference_slopes(loss, scored.scores_of(r), rows.labels[r]);
      for (size_t k = 0; k < loss.width(); ++k) {
        ASSERT_NEAR(slopes[r * loss.width() + k], rows.weight(r) * expected[k], float_tolerance(expected[k]))
            << "row " << r << ", output " << k;
      }
    }
  });
}

TEST_P(Losses, ALogisticSlopeKeepsItsDigitsFarIntoTheTail) {
  constexpr size_t kRows = 8000;
  Buffer<float> scores(kRows);
  for (size_t r = 0; r < kRows; ++r) scores[r] = -40 + 0.01F * static_cast<float>(r);
  const Buffer<float> labels = zeros<float>(kRows);
  Buffer<float> slopes(kRows);
  kernels::slopes({.kind = Loss::kLogistic}, {.count = kRows, .labels = labels.data()}, scores.data(), slopes.data());
  for (size_t r = 0; r < kRows; ++r) ASSERT_NEAR(slopes[r] * (1 + std::exp(-double{scores[r]})), 1, 4e-7) << scores[r];
}

TEST_P(Losses, ProbabilitiesAreTheSoftmaxOfTheScores) {
  for (const size_t classes : {2, 8, 11, 140}) {
    const ScoredRows scored({.kind = Loss::kSoftmax, .outputs = classes}, 30, /*weighted=*/false);
    for (size_t r = 0; r < scored.batch.count; ++r) {
      const std::span<const float> scores(&scored.scores[r * scored.width], classes);
      Doubles probabilities(classes);
      kernels::softmax(scores.data(), probabilities);
      double sum = 0;
      for (const double score : scores) sum += std::exp(score);
      for (size_t k = 0; k < classes; ++k) ASSERT_NEAR(probabilities[k] * sum / std::exp(double{scores[k]}), 1, 1e-5);
      ASSERT_EQ(kernels::likeliest(scores.data(), classes), std::ranges::max_element(scores) - scores.begin());
    }
  }
}

TEST_P(Losses, AScoreThatIsNotFiniteShowsInTheSum) {
  for (const kernels::LossFunction& loss : kEveryLoss) {
    for (const float score : {INFINITY, -INFINITY, NAN}) {
      ScoredRows scored(loss, 3, /*weighted=*/false);
      scored.scores[140 * loss.width()] = score;
      Buffer<float> costs(scored.batch.count);
      EXPECT_TRUE(std::isnan(kernels::costs(loss, scored.batch.rows(), scored.scores.data(), costs.data())))
          << name_of(loss.kind) << " of " << score;
      EXPECT_TRUE(
          std::isfinite(kernels::costs(loss, scored.batch.rows().slice(0, 140), scored.scores.data(), costs.data())))
          << name_of(loss.kind) << " just before " << score;
    }
  }
}

}  // namespace
}  // namespace schuss::test
