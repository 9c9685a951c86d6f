#include "train/stored_pass.h"

#include "base/pipeline.h"
#include "model/dataset.h"

namespace schuss {

// One thread learns, and a few keep it fed. More windows under way would only take memory.
StoredPasses::StoredPasses(ThreadPool& pool)
    : pool_(pool), windows_(std::min<size_t>(pipeline_depth(pool), 5)), batches_(windows_.size()) {}

void StoredPasses::run(const PassOrder& order, size_t first_window, const Featuriser& featuriser,
                       const std::function<void(const kernels::Rows&)>& learn,
                       const std::function<void()>& end_window) {
  const size_t slices = growth_of(order.store(), featuriser);
  const size_t count = (order.windows() - first_window) * slices;
  const auto window_of = [&](Ticket ticket) -> PassOrder::Window& {
    return windows_[ticket.index / slices % windows_.size()];
  };
  const auto read = [&](Ticket ticket) { order.read_heads(first_window + ticket.index / slices, window_of(ticket)); };
  const auto fetch = [&](Ticket ticket) {
    if (slices > 1 && ticket.index < count && ticket.index % slices == 0) read(ticket);
    return ticket.index < count;
  };
  const auto prepare = [&](Ticket ticket) {
    if (slices == 1) read(ticket);
    const Records records = window_of(ticket).records;
    const size_t first = ticket.index % slices * records.size() / slices;
    const size_t end = (ticket.index % slices + 1) * records.size() / slices;
    featuriser.fill(records.subspan(first, end - first), batches_[ticket.slot], order.store().lent());
  };
  const auto consume = [&](Ticket ticket) {
    learn(batches_[ticket.slot].rows());
    if (end_window && (ticket.index + 1) % slices == 0) end_window();
  };
  Pipeline{.fetch = fetch, .transform = prepare, .consume = consume, .depth = count > 1 ? batches_.size() : 1}.run(
      pool_);
}

}  // namespace schuss
