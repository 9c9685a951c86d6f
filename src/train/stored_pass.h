#pragma once

#include <functional>

#include "data/pass_order.h"
#include "features/featuriser.h"

#include "base/thread_pool.h"

namespace schuss {

/// Gives `learn` the windows of a pass in order, from `first_window` on, while other threads prepare the next.
class StoredPasses {
 public:
  explicit StoredPasses(ThreadPool& pool);
  /// Where knots and crosses make a window large, it comes in slices. `end_window` may be empty.
  void run(const PassOrder& order, size_t first_window, const Featuriser& featuriser,
           const std::function<void(const kernels::Rows&)>& learn, const std::function<void()>& end_window = {});

 private:
  ThreadPool& pool_;
  std::vector<PassOrder::Window> windows_;
  std::vector<Batch> batches_;
};

}  // namespace schuss
