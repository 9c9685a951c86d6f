#include "train/stored_pass.h"

#include "base/pipeline.h"

namespace schuss {

// One thread learns, and a few keep it fed. More windows under way would only take memory.
StoredPasses::StoredPasses(ThreadPool& pool)
    : pool_(pool), windows_(std::min<size_t>(pipeline_depth(pool), 5)), batches_(windows_.size()) {}

void StoredPasses::run(const PassOrder& order, size_t first_window, const Featuriser& featuriser,
                       const std::function<void(const kernels::Rows&)>& learn) {
  const size_t count = order.windows() - first_window;
  const auto prepare = [&](Ticket ticket) {
    order.read(first_window + ticket.index, windows_[ticket.slot]);
    featuriser.fill(windows_[ticket.slot].records, batches_[ticket.slot]);
  };
  Pipeline{.fetch = count_to(count),
           .transform = prepare,
           .consume = [&](Ticket ticket) { learn(batches_[ticket.slot].rows()); },
           .depth = count > 1 ? batches_.size() : 1}
      .run(pool_);
}

}  // namespace schuss
