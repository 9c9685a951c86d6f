#include "cuda/cuda_passes.h"

#include "base/pipeline.h"

namespace schuss {
namespace {

/// Enough that moving the weights there and back costs little, and few enough that Ctrl-C is answered soon.
size_t windows_at_a_time(const PassOrder& order, uint64_t rows, uint64_t batch_rows) {
  const uint64_t wanted = std::max(std::min<uint64_t>(8192 * batch_rows, uint64_t{1} << 24), 16 * batch_rows);
  return 1 + wanted / (1 + rows / order.windows());
}

}  // namespace

CudaPasses::CudaPasses(const RowStore& store, const Featuriser& featuriser, const Descent& descent, uint64_t most_bytes,
                       ThreadPool& pool)
    : store_(store),
      featuriser_(featuriser),
      pool_(pool),
      rows_(descent.shape(), descent.settings().loss, featuriser.gives_weights(), descent.settings().batch_size,
            {.rows = store.rows(),
             .bytes = store.rows() <= UINT32_MAX ? most_bytes : std::min<uint64_t>(most_bytes, UINT32_MAX)},
            pool) {}

size_t CudaPasses::learn(const PassOrder& order, size_t first_window, Descent& descent) {
  const size_t each = windows_at_a_time(order, store_.rows(), descent.settings().batch_size);
  const size_t end = std::min(order.windows(), (first_window / each + 1) * each);
  orders_of_windows_.resize(end - first_window);
  parallel_for(pool_, end - first_window, [&](size_t i) { order.list_rows(first_window + i, orders_of_windows_[i]); });
  order_.clear();
  for (const Buffer<uint32_t>& rows : orders_of_windows_) {
    order_.resize(order_.size() + rows.size());
    std::ranges::copy(rows, order_.end() - std::ssize(rows));
  }

  descent.finish_step();  // which a checkpoint from the CPU may have left open
  kernels::catch_up_all(descent.updater(), 0);
  const auto count_step = [](void* context, uint64_t rows) {
    Descent& counted = *static_cast<Descent*>(context);
    const float share = counted.count_step(rows);
    return cuda::StepFactors{counted.step_scale(rows), counted.settings().averages ? share : 0};
  };
  const cuda::Steps steps{.rows = order_.size(),
                          .updater = descent.updater(),
                          .average = descent.dense_average(),
                          .costs = scratch(costs_, order_.size()),
                          .row_weights = scratch(row_weights_, order_.size()),
                          .count_step = count_step,
                          .context = &descent};
  rows_.call(&cuda::LoadedModule::begin_steps, &steps);
  const bool do_rows_fit = rows_.room() >= store_.rows();
  if (!do_rows_fit) {
    send(order, first_window, end);
  } else if (!std::exchange(are_rows_there_, true)) {
    const PassOrder as_stored(store_, 0, std::nullopt);
    send(as_stored, 0, as_stored.windows());
  }
  rows_.call(&cuda::LoadedModule::finish_steps, do_rows_fit ? order_.data() : nullptr);
  return end;
}

void CudaPasses::send(const PassOrder& order, size_t first, size_t end) {
  rows_.send(first, end, 0, store_.bytes() / sizeof(uint32_t) / order.windows(),
             [&](size_t window, Dataset::Scratch& room) {
               order.read(window, room.window);
               featuriser_.fill(room.window.records, room.batch);
               return room.batch.rows();
             });
}

}  // namespace schuss
