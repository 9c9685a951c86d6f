#pragma once

#include <cstddef>
#include <functional>

#include "base/thread_pool.h"

namespace schuss {

/// Where an item is while it passes through a pipeline.
struct Ticket {
  size_t index;   ///< Its position in the sequence.
  size_t worker;  ///< The thread that fetches and transforms it: an index for that thread's scratch.
  size_t slot;    ///< Below `depth`, and its own until it is consumed: an index for its result.
};

/// Parallel work with a result that does not depend on the threads: items are fetched in order, transformed side by
/// side and consumed in order. Exceptions surface in that order too.
struct Pipeline {
  std::function<bool(Ticket)> fetch;  ///< One call at a time. Returns false at the end.
  std::function<void(Ticket)> transform;
  std::function<void(Ticket)> consume;  ///< On the calling thread, which transforms when it would otherwise wait.
  size_t depth;                         ///< The most items under way. At 1 no other thread takes part.

  void run(ThreadPool& pool) const;
};

/// Enough items under way to keep every thread busy.
inline size_t pipeline_depth(const ThreadPool& pool) { return pool.size() == 1 ? 1 : 2 * pool.size() + 2; }

/// A fetch for a known number of items.
inline std::function<bool(Ticket)> count_to(size_t items) {
  return [items](Ticket ticket) { return ticket.index < items; };
}

/// Runs task(index) for each index below `count`, side by side. Of several exceptions, the first index's wins.
void parallel_for(ThreadPool& pool, size_t count, const std::function<void(size_t)>& task);

/// Runs task(index, worker), where `worker` is below both the count and the pool's size: an index for scratch.
void parallel_for_with_worker(ThreadPool& pool, size_t count, const std::function<void(size_t, size_t)>& task);

}  // namespace schuss
