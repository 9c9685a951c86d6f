#pragma once

#include <memory>

#include "base/thread_pool.h"
#include "data/batch.h"
#include "kernels/sparse_product.h"
#include "kernels/update.h"
#include "model/network.h"

namespace schuss {

/// Mini-batch steps for a network, on several threads. They first share out the rows, for the forward and backward
/// pass, and then the weights, each tile of which is updated while its gradient is still in the cache. The tiles do not
/// depend on the number of threads.
class NetworkSteps {
 public:
  struct Context {
    const Shape& shape;
    const kernels::LossFunction& loss;
    kernels::Updater updater;
    size_t threads;
  };

  NetworkSteps() = default;
  /// Threads and scratch are not shared with the copy.
  NetworkSteps(const NetworkSteps& other) : waiting_(other.waiting_) {}
  NetworkSteps& operator=(const NetworkSteps& other);
  ~NetworkSteps() = default;

  /// Scores a whole batch and steps along `scale` times its gradient.
  void step(const Context& context, const kernels::Rows& rows, float scale, float* scores);

  /// Scores a part of a batch, and keeps it for the step.
  void add(const Context& context, const kernels::Rows& rows, float* scores);
  void step_with_added(const Context& context, float scale);
  size_t added() const { return waiting_.count; }
  /// For a change to the weights between two steps.
  void forget_activations() { scored_ = 0; }

  void serialize(auto& archive) {
    archive(waiting_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) forget_activations();
  }
  /// Throws Malformed unless stored rows suit the model.
  void check(const Shape& shape) const;

 private:
  /// Some inputs of a layer, or, for the layer after the last, some of the batch's sorted entries.
  struct Tile {
    size_t layer;
    size_t first;
    size_t count;
  };
  struct Scratch {
    Buffer<float> gradient;
    Buffer<float> strip;
    kernels::SparseColumns listed_slopes;
    size_t listed_layer = SIZE_MAX;
    Buffer<uint32_t> slots;
    Batch uses;
  };

  void side_by_side(const Context& context, size_t rows, size_t tasks, const auto& task);
  void for_row_tiles(const Context& context, const kernels::Rows& rows, const auto& visit);
  void forward(const Context& context, const kernels::Rows& rows, size_t first_row, const auto& then);
  void update(const Context& context, const kernels::Rows& rows, float scale);
  void list_tiles(const Shape& shape, const kernels::Rows& rows);
  bool lists_few_slopes(size_t layer, size_t rows, Scratch& room) const;
  void update_layer(const Context& context, const kernels::Rows& rows, const Tile& tile, float scale,
                    Scratch& room) const;
  void update_slots(const Context& context, const kernels::Rows& rows, const Tile& tile, float scale,
                    Scratch& room) const;

  Batch waiting_;
  size_t scored_ = 0;  // of the waiting rows, those whose activations hold

  NetworkPass pass_;
  std::vector<Tile> tiles_;
  Buffer<uint64_t> entries_;  // slot << 32 | position, ascending
  Buffer<uint32_t> row_of_entry_;
  std::vector<Scratch> scratches_;
  std::unique_ptr<ThreadPool> pool_;
};

}  // namespace schuss
