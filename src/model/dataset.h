#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/thread_pool.h"
#include "data/batch.h"
#include "data/pass_order.h"
#include "features/featuriser.h"

namespace schuss {

/// Rows of features in fixed parts, for work that sums over all of them. Copies share their parts.
class Dataset {
 public:
  /// A thread's room for a part that has to be made.
  struct Scratch {
    PassOrder::Window window;
    Batch batch;
  };

  Dataset() = default;
  /// Makes the features once and keeps them, unless knots and crosses make them too large. It then refers to the
  /// records' words and to the parts of the featuriser.
  Dataset(Records records, const Featuriser& featuriser, ThreadPool& pool);
  /// Makes them anew on each use, unless keeping them is cheap. Refers to the store and to the parts of the featuriser.
  Dataset(const RowStore& store, uint64_t seed, RankRange range, const Featuriser& featuriser, ThreadPool& pool);

  /// Both must have been made from records, with one featuriser.
  void append(const Dataset& other);

  size_t parts() const { return order_ ? order_->windows() : parts_.size(); }
  bool has_knots() const { return featuriser_ && featuriser_->scales.knots.columns() > 0; }
  kernels::Rows part(size_t index, Scratch& scratch) const;
  /// The 32-bit words of all rows, as a measure of the work in one pass.
  uint64_t words() const { return words_; }

 private:
  struct Part {
    std::vector<const uint32_t*> records;  ///< Empty if the batch is kept.
    Batch batch;
  };

  std::vector<std::shared_ptr<const Part>> parts_;
  std::shared_ptr<const PassOrder> order_;
  std::shared_ptr<const Featuriser> featuriser_;
  uint64_t words_ = 0;
};

/// About how many times as large as the store's records their features are.
size_t growth_of(const RowStore& store, const Featuriser& featuriser);

}  // namespace schuss
