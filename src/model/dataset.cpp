#include "model/dataset.h"

#include "base/pipeline.h"

namespace schuss {

Dataset::Dataset(Records records, const Featuriser& featuriser, ThreadPool& pool) {
  constexpr size_t kPartWords = 16384;
  std::vector<size_t> starts = {0};
  for (size_t r = 0, words = 0; r < records.size(); ++r) {
    words += featuriser.layout.words(records[r]);
    if ((words < kPartWords || r + 1 - starts.back() < kernels::kLanes) && r + 1 < records.size()) continue;
    starts.push_back(r + 1);
    words_ += std::exchange(words, 0);
  }
  kept_.resize(starts.size() - 1);
  parallel_for(pool, kept_.size(), [&](size_t i) {
    kept_[i] = std::make_shared<Batch>(featuriser.batch_of(records.subspan(starts[i], starts[i + 1] - starts[i])));
  });
}

Dataset::Dataset(const RowStore& store, uint64_t seed, RankRange range, const Featuriser& featuriser, ThreadPool& pool)
    : order_(std::make_shared<PassOrder>(store, seed, std::nullopt, range)),
      featuriser_(std::make_shared<Featuriser>(featuriser)),
      words_(store.bytes() / sizeof(uint32_t)) {
  constexpr uint64_t kKeptBytes = uint64_t{24} << 20;
  // Scaling sparse entries costs as much as using them, and they take many passes. Two datasets may be alive at once.
  const bool is_worth_memory = featuriser.layout.has_entries && 4 * store.bytes() <= store.spare_bytes();
  if (store.bytes() > kKeptBytes && !is_worth_memory) return;
  kept_.resize(parts());
  parallel_for(pool, kept_.size(), [&](size_t i) {
    Scratch scratch;
    part(i, scratch);
    kept_[i] = std::make_shared<Batch>(std::move(scratch.batch));
  });
  order_.reset();
}

void Dataset::append(const Dataset& other) {
  kept_.insert(kept_.end(), other.kept_.begin(), other.kept_.end());
  words_ += other.words_;
}

kernels::Rows Dataset::part(size_t index, Scratch& scratch) const {
  if (!order_) return kept_[index]->rows();
  order_->read(index, scratch.window);
  featuriser_->fill(scratch.window.records, scratch.batch);
  return scratch.batch.rows();
}

}  // namespace schuss
