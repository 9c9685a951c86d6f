#pragma once

#include <algorithm>
#include <any>
#include <functional>
#include <memory>
#include <vector>

#include "base/pipeline.h"
#include "data/row_store.h"
#include "engine/round.h"
#include "features/featuriser.h"
#include "model/objective.h"

namespace schuss {

struct Share;

using MakeObjective =
    std::function<std::unique_ptr<Objective>(const Dataset&, uint64_t rows, const kernels::LossFunction&, ThreadPool&)>;

/// What one process holds for rounds to work on.
struct Site {
  ThreadPool& pool;
  MakeObjective make_objective;
  std::vector<RowStore> shards;  ///< Consecutive ones. There may be none.
  Share* share = nullptr;        ///< Of the input, while a cluster reads it.
  std::any job;                  ///< What the last round has left for the next of its kind.

  /// Emits map(shard, lane) for each of `shards` in order. Calls with one lane, which is below lanes(), never overlap.
  template <class Sum>
  void map_side_by_side(const Emit<Sum>& emit, const std::function<Sum(size_t, size_t)>& map) {
    const size_t wave = 4 * pool.size();  // which bounds the sums in memory
    for (size_t first = 0; first < shards.size(); first += wave) {
      std::vector<Sum> sums(std::min(wave, shards.size() - first));
      parallel_for_with_worker(pool, sums.size(), [&](size_t i, size_t lane) { sums[i] = map(first + i, lane); });
      for (Sum& sum : sums) emit(std::move(sum));
    }
  }
  size_t lanes() const { return std::min(pool.size(), shards.size()); }
};

/// All that a site needs to turn its records into features.
struct FeatureRecipe {
  Verbatim<Layout> layout;
  Scales scales;
  Target target;
  LabelCoding coding;

  static FeatureRecipe of(const Featuriser& from) { return {{from.layout}, from.scales, from.target, from.coding}; }
  Featuriser featuriser() const { return {layout.value, scales, target, coding}; }
  void serialize(auto& archive) { archive(layout, scales, target, coding); }
};

}  // namespace schuss
