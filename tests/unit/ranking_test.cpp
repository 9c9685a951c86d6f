#include "metrics/ranking.h"

#include <array>
#include <cmath>
#include <vector>

#include "instruction_sets.h"
#include "property.h"
#include "random_rows.h"

namespace schuss::test {
namespace {

struct RankedRow {
  float score;
  bool is_positive;
  float weight;
};

double auc_of_all_pairs(const std::vector<RankedRow>& rows) {
  double won = 0;
  double all = 0;
  for (const RankedRow& positive : rows) {
    for (const RankedRow& negative : rows) {
      if (!positive.is_positive || negative.is_positive) continue;
      const double weight = double{positive.weight} * negative.weight;
      all += weight;
      if (positive.score >= negative.score) won += positive.score > negative.score ? weight : weight / 2;
    }
  }
  return all > 0 ? won / all : NAN;
}

SUITE_ON_EACH_INSTRUCTION_SET(Rankings);

TEST_P(Rankings, AucIsTheWeightedShareOfPairsInOrder) {
  check_property([] {
    constexpr std::array kTiedScores = {-INFINITY, -1.0F, -1e-40F, -0.0F, 0.0F, 1e-40F, 1.0F, INFINITY};
    std::vector<RankedRow> rows(*between(0, 100));
    Random random(*between(0, 1'000'000));
    Ranking ranking;
    for (RankedRow& row : rows) {
      row = {random.below(2) == 0 ? kTiedScores.at(random.below(8)) : uniform(random, -2, 2), random.below(3) == 0,
             static_cast<float>(random.below(8)) / 3};
      ranking.add(row.score, row.is_positive, row.weight);
    }
    const double expected = auc_of_all_pairs(rows);
    const double auc = ranking.auc();
    RC_ASSERT(std::isnan(auc) == std::isnan(expected));
    if (!std::isnan(expected)) RC_ASSERT(std::abs(auc - expected) < 1e-12);
  });
}

TEST(Ranking, PoolingMillionsOfRowsKeepsFiveDigits) {
  // With negatives uniform on [0, 1], a positive beats the share of them that equals its score.
  constexpr uint32_t kNegatives = 2'200'000;
  Ranking ranking;
  for (uint64_t i = 0; i < kNegatives; ++i)
    ranking.add(static_cast<float>(i * 7919 % kNegatives) / kNegatives, false, 1);
  for (const float score : {0.3F, 0.8F, 0.85F}) ranking.add(score, true, 1);
  EXPECT_NEAR(ranking.auc(), 0.65, 1e-5);
}

}  // namespace
}  // namespace schuss::test
