#include <numeric>
#include <string>
#include <vector>

#include "data/dealing.h"
#include "engine/sum_tree.h"
#include "optim/merge.h"
#include "property.h"
#include "random_rows.h"

namespace schuss::test {
namespace {

/// A sum that shows the order of its additions.
struct Brackets {
  static constexpr RoundKind kKind = RoundKind::kGradient;
  struct Sum {
    std::string text;

    void add(Sum& later, ThreadPool& /*pool*/) { text = "(" + text + " " + later.text + ")"; }
    void serialize(auto& archive) { archive(text); }
  };
  void map(Site& /*site*/, const Emit<Sum>& /*emit*/) const {}
  void serialize(auto& /*archive*/) {}
};

/// Each site sums its own shards, and sends its tree.
std::string total_over_sites(const std::vector<size_t>& shards_of_site) {
  ThreadPool pool(1);
  SumTree all;
  uint64_t shard = 0;
  for (const size_t count : shards_of_site) {
    SumTree own;
    for (const uint64_t end = shard + count; shard < end; ++shard)
      own.append(shard, std::make_unique<SumOf<Brackets::Sum>>(Brackets::Sum{std::to_string(shard)}), pool);
    ArchiveWriter writer;
    own.save(writer);
    ArchiveReader reader(writer.bytes());
    all.append(reader, RoundOf<Brackets>(), pool);
  }
  return static_cast<SumOf<Brackets::Sum>&>(*all.total(pool)).value.text;
}

TEST(SumTree, AddsInOneOrderHoweverTheShardsAreSpread) {
  EXPECT_EQ(total_over_sites({7}), "(((0 1) (2 3)) ((4 5) 6))");
  check_property([] {
    auto sites = *rc::gen::container<std::vector<size_t>>(*between(0, 8), between(0, 9));
    sites.push_back(1);
    RC_ASSERT(total_over_sites(sites) == total_over_sites({std::reduce(sites.begin(), sites.end())}));
  });
}

TEST(Dealing, GivesEachRowToOneShardThatKnowsItsNumber) {
  check_property([] {
    const size_t shards = *between(1, 20);
    std::vector<uint32_t> rows(*between(0, 200));
    std::iota(rows.begin(), rows.end(), 0);
    std::vector<const uint32_t*> records;
    for (const uint32_t& row : rows) records.push_back(&row);

    std::vector<uint64_t> counts(shards);
    for (size_t first = 0, count = 0; first < rows.size(); first += count) {
      count = *between(1, rows.size() - first);
      Dealer dealer(shards, first);
      const auto& hands = dealer.deal(kernels::Records(records).subspan(first, count));
      for (size_t shard = 0; shard < shards; ++shard) {
        const Hand hand{shard, shards};
        for (const uint32_t* record : hands[shard]) RC_ASSERT(*record == hand.input_row(counts[shard]++));
      }
    }
    RC_ASSERT(std::reduce(counts.begin(), counts.end()) == rows.size());
    RC_ASSERT(std::ranges::max(counts) - std::ranges::min(counts) <= 1U);
  });
}

TEST(Merge, OfOneCopyFollowsTheDescentItself) {
  ThreadPool pool(1);
  const RowRecipe recipe{.loss = kLogisticLoss, .count = 120, .columns = 3, .slots = 40};
  const Batch batch = random_rows(recipe);
  Buffer<float> scores(batch.count);
  for (const Update kind : {Update::kAdaptive, Update::kPlain, Update::kMomentum, Update::kAdam, Update::kFtrl}) {
    for (const double l2 : {0.0, 0.01}) {
      const DescentSettings settings{
          .loss = recipe.loss, .rule = {.kind = kind, .rate = 0.05, .l2 = l2}, .epoch_rows = 30};
      Descent alone(settings, Weights(recipe.shape()));
      alone.learn(batch.rows(), scores.data());

      Descent merged(settings, Weights(recipe.shape()));
      DescentMerger merger;
      Descent original = blank_descent(settings, recipe.shape());
      LocalDescent copy(settings, recipe.shape());
      DescentUpdate update = merger.whole_state(merged, pool);
      for (size_t first = 0; first < batch.count; first += 30) {
        apply(update, original, pool);
        copy.follow(update);
        copy.begin(first % 60 == 0 ? 0 : 1000);  // with marks and without
        copy.learn(batch.rows().slice(first, 30), scores.data());
        update = merger.merge(copy.finish(original), merged, pool);
      }
      const Weights expected = alone.latest();
      const Weights actual = merged.latest();
      for (size_t i = 0; i < expected.values.size(); ++i)
        ASSERT_NEAR(actual.values[i], expected.values[i], 1e-4) << name_of(kind) << ", l2 " << l2 << ", weight " << i;
    }
  }
}

TEST(Merge, SendsOnlyTheSlotsThatChanged) {
  ThreadPool pool(1);
  const Batch batch = random_rows({.loss = kLogisticLoss, .count = 50, .slots = 20});
  const Shape shape{.slots = 100'000};
  const DescentSettings settings{.loss = kLogisticLoss, .rule = {.rate = 0.1}};
  Descent original = blank_descent(settings, shape);
  LocalDescent copy(settings, shape);
  Buffer<float> scores(batch.count);
  copy.begin(1000);
  copy.learn(batch.rows(), scores.data());
  ArchiveWriter archive;
  archive(copy.finish(original));
  EXPECT_LT(archive.bytes().size(), 1000);
}

}  // namespace
}  // namespace schuss::test
