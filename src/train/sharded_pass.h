#pragma once

#include "base/archive.h"
#include "base/input_limits.h"
#include "engine/sharded_descent.h"
#include "metrics/cost_monitor.h"
#include "train/problem.h"

namespace schuss {

/// Passes of descent over a problem's shards, whose models are merged at intervals.
class ShardedPasses {
 public:
  /// `is_finished` tells that L-BFGS will follow.
  ShardedPasses(Session& session, const Problem& problem, const DescentSettings& settings, bool is_finished);

  /// In each pass.
  uint64_t merges() const { return merges_; }

  /// Learns up to the merge with this number. Throws Divergence.
  void learn(uint64_t pass, uint64_t merge, RankRange range, Descent& descent, CostMonitor& monitor);
  /// For when the run goes back to an earlier descent.
  void restart() { sharded_.restart(); }

  void serialize(auto& archive) {
    archive(merges_, sharded_);
    expect_well_formed(merges_ >= 1 && merges_ <= kMostMerges);
  }

 private:
  Session& session_;
  const Problem& problem_;
  uint64_t merges_;
  ShardedDescent sharded_;
};

}  // namespace schuss
