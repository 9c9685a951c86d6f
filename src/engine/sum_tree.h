#pragma once

#include <memory>
#include <vector>

#include "engine/round.h"

namespace schuss {

/// The sum over some consecutive shards. Sums are only ever added along one fixed binary tree over the shards' numbers,
/// so that rounding does not depend on how the shards are spread over threads and machines.
class SumTree {
 public:
  /// The shard must follow all that are in the tree.
  void append(uint64_t shard, std::unique_ptr<AnySum> sum, ThreadPool& pool);
  /// Likewise for a tree that was saved.
  void append(ArchiveReader& archive, const Round& round, ThreadPool& pool);
  void save(ArchiveWriter& archive) const;

  /// Once it has all shards.
  std::unique_ptr<AnySum> total(ThreadPool& pool);

 private:
  /// A whole subtree.
  struct Branch {
    uint64_t first = 0;
    uint64_t shards = 1;
    std::unique_ptr<AnySum> sum;
  };

  void append(Branch branch, ThreadPool& pool);
  void join_last_two(ThreadPool& pool);

  std::vector<Branch> branches_;
};

}  // namespace schuss
