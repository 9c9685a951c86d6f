#pragma once

#include <optional>
#include <vector>

#include "data/pass_order.h"
#include "engine/engine.h"
#include "engine/site.h"
#include "optim/merge.h"

namespace schuss {

/// A part of one pass over each shard.
struct Stretch {
  std::optional<uint64_t> shuffle;  ///< As for PassOrder.
  Verbatim<RankRange> range;
  double from = 0;  ///< Shares of the pass.
  double to = 1;
  uint64_t steps = 1;  ///< The equal parts whose costs are summed apart.

  void serialize(auto& archive) { archive(shuffle, range, from, to, steps); }
};

/// The costs that some rows had before their updates.
struct CostSum {
  uint64_t rows = 0;
  double cost = 0;
  double weight = 0;

  void add(const CostSum& other) { *this = {rows + other.rows, cost + other.cost, weight + other.weight}; }
  void serialize(auto& archive) { archive(rows, cost, weight); }
};

/// Each shard learns a stretch of its rows, starting from the same descent.
struct DescentRound {
  static constexpr RoundKind kKind = RoundKind::kDescent;

  struct Setup {
    FeatureRecipe features;
    uint64_t seed = 0;
    Verbatim<DescentSettings> settings;
    Shape shape;

    void serialize(auto& archive) { archive(features, seed, settings, shape); }
  };

  struct Sum {
    DescentChange change;
    std::vector<CostSum> costs;

    void add(Sum& later, ThreadPool& pool);
    void serialize(auto& archive) { archive(change, costs); }
  };

  Lent<Setup> setup;           ///< Empty where the sites have it.
  Lent<DescentUpdate> update;  ///< Since the round before, or with a setup since the start.
  Stretch stretch;

  void map(Site& site, const Emit<Sum>& emit) const;
  void serialize(auto& archive) { archive(setup, update, stretch); }
};

/// Has all shards learn for a descent.
class ShardedDescent {
 public:
  ShardedDescent(Engine& engine, ThreadPool& pool) : engine_(engine), pool_(pool) {}

  /// One round and its merge. Returns the costs of the stretch's steps. Nothing else may change the descent between
  /// two calls, unless restart() is called too.
  std::vector<CostSum> learn(const Featuriser& featuriser, uint64_t seed, const Stretch& stretch, Descent& descent);
  void restart();

  void serialize(auto& archive) { archive(merger_); }

 private:
  Engine& engine_;
  ThreadPool& pool_;
  uint64_t job_ = engine_.new_job();
  DescentMerger merger_;
  DescentUpdate update_;
};

}  // namespace schuss
