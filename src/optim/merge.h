#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "optim/descent.h"

namespace schuss {

// Copies of one descent learn from different shards for a while, and their changes are merged. mergers.h has the
// formulas. All of it works on the flat layout of weights and their state, and so for every model.

/// Some floats for each weight of the dense block and of some slots.
struct SomeCells {
  /// Of kBlockSlots neighbouring slots, so that threads can work on different blocks.
  struct Block {
    Buffer<uint32_t> slots;  ///< Ascending.
    Buffer<float> values;    ///< [slot][plane][width]

    void serialize(auto& archive) { archive(slots, values); }
  };
  static constexpr size_t kBlockSlots = size_t{1} << 13;

  Buffer<float> dense;  ///< [plane][weight]
  std::vector<Block> blocks;

  void serialize(auto& archive) { archive(dense, blocks); }
};

/// What some copies have learned since the last merge. Those of different copies add up.
struct DescentChange {
  SomeCells terms;
  Buffer<float> running_means;
  uint64_t copies = 1;
  uint64_t rows = 0;
  uint64_t steps = 0;
  double time = 0;

  void add(DescentChange& later, ThreadPool& pool);
  void serialize(auto& archive) { archive(terms, running_means, copies, rows, steps, time); }
};

/// New weights and state for the cells that have changed.
struct DescentUpdate {
  SomeCells cells;
  kernels::Clock clock;
  Buffer<float> running_means;

  void serialize(auto& archive) { archive(cells, clock, running_means); }
};

Descent blank_descent(DescentSettings settings, const Shape& shape);
void apply(const DescentUpdate& update, Descent& descent, ThreadPool& pool);

/// Merges the changes of copies into their descent.
///
/// A mean over n copies is stable, but moves n times slower than their steps would one after the other. Their sum moves
/// at full speed, but overshoots wherever features are correlated. So a merge takes the mean, and Nesterov's momentum
/// makes up the rest over the next merges: copies start ahead of the descent, by 1 - 1/n of its last move. Each weight
/// has its own n, so that of a feature which only one copy saw is simply taken over.
class DescentMerger {
 public:
  /// Returns what the copies need in order to follow.
  DescentUpdate merge(DescentChange change, Descent& descent, ThreadPool& pool);
  /// The same for copies that are blank.
  DescentUpdate whole_state(Descent& descent, ThreadPool& pool);

  void serialize(auto& archive) { archive(lead_, merges_); }

 private:
  void fill_in_dense(Descent& descent, Buffer<float>& cells) const;

  Weights lead_{Shape()};  // of the copies over the descent
  uint64_t merges_ = 0;
};

/// A copy of a descent that learns from one shard at a time.
class LocalDescent {
 public:
  /// Starts blank.
  LocalDescent(const DescentSettings& settings, const Shape& shape);

  void follow(const DescentUpdate& update);
  /// `entries` is about the number of sparse entries to come.
  void begin(uint64_t entries);
  void learn(const kernels::Rows& rows, float* scores);
  /// Gives what it has learned since begin(), and becomes equal to `original` again.
  DescentChange finish(Descent& original);

 private:
  Descent descent_;
  uint64_t rows_ = 0;
  bool marks_ = false;
  Buffer<uint8_t> marked_;  // for each group of neighbouring slots: whether a row had one of them
};

}  // namespace schuss
