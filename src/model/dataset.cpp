#include "model/dataset.h"

#include <array>

#include "base/pipeline.h"

namespace schuss {

namespace {

constexpr uint64_t kKeptBytes = uint64_t{24} << 20;

}  // namespace

Dataset::Dataset(Records records, const Featuriser& featuriser, ThreadPool& pool)
    : featuriser_(std::make_shared<Featuriser>(featuriser)) {
  const size_t added = records.empty() ? 0 : featuriser.added_words(records.front());
  constexpr size_t kPartWords = 16384;
  std::vector<size_t> starts = {0};
  for (size_t r = 0, words = 0; r < records.size(); ++r) {
    words += featuriser.layout.words(records[r]) + added;
    if ((words < kPartWords || r + 1 - starts.back() < kernels::kLanes) && r + 1 < records.size()) continue;
    starts.push_back(r + 1);
    words_ += std::exchange(words, 0);
  }
  // Ramps are quicker to make than to fetch from memory. Folds keep five of these at once.
  const bool keeps = added * records.size() * sizeof(float) <= kKeptBytes / (has_knots() ? 16 : 2);
  parts_.resize(starts.size() - 1);
  parallel_for(pool, parts_.size(), [&](size_t i) {
    const Records part = records.subspan(starts[i], starts[i + 1] - starts[i]);
    parts_[i] = std::make_shared<Part>(keeps ? Part{{}, featuriser.batch_of(part)} : Part{{part.begin(), part.end()}});
  });
}

Dataset::Dataset(const RowStore& store, uint64_t seed, RankRange range, const Featuriser& featuriser, ThreadPool& pool)
    : featuriser_(std::make_shared<Featuriser>(featuriser)) {
  const size_t growth = growth_of(store, featuriser);
  order_ = std::make_shared<PassOrder>(store, seed, std::nullopt, range, growth);
  words_ = store.bytes() / sizeof(uint32_t) * growth;
  if (has_knots()) return;
  const uint64_t bytes = words_ * sizeof(uint32_t);
  // Scaling sparse entries costs as much as using them, and they take many passes. Two datasets may be alive at once.
  const bool is_worth_memory = featuriser.layout.has_entries && 4 * bytes <= store.spare_bytes();
  if (bytes * store.hand().shards > kKeptBytes && !is_worth_memory) return;
  parts_.resize(parts());
  parallel_for(pool, parts_.size(), [&](size_t i) {
    Scratch scratch;
    part(i, scratch);
    parts_[i] = std::make_shared<Part>(Part{{}, std::move(scratch.batch)});
  });
  order_.reset();
}

size_t growth_of(const RowStore& store, const Featuriser& featuriser) {
  if (store.rows() == 0 || (featuriser.scales.knots.columns() == 0 && featuriser.scales.crosses.empty())) return 1;
  Buffer<uint32_t> space;
  Buffer<const uint32_t*> records;
  store.read(std::array{0U}, space, records);
  size_t words = 0;
  size_t added = 0;
  for (const uint32_t* record : records) {
    words += featuriser.layout.words(record);
    added += featuriser.added_words(record);
  }
  return 1 + (added + words / 2) / words;
}

void Dataset::append(const Dataset& other) {
  parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
  featuriser_ = other.featuriser_;
  words_ += other.words_;
}

kernels::Rows Dataset::part(size_t index, Scratch& scratch) const {
  if (!order_ && parts_[index]->records.empty()) return parts_[index]->batch.rows();
  if (order_) order_->read(index, scratch.window);
  featuriser_->fill(order_ ? Records(scratch.window.records) : Records(parts_[index]->records), scratch.batch);
  return scratch.batch.rows();
}

}  // namespace schuss
