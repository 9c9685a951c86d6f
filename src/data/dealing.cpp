#include "data/dealing.h"

namespace schuss {

const std::vector<std::vector<const uint32_t*>>& Dealer::deal(kernels::Records records) {
  for (auto& hand : hands_) hand.clear();
  const uint64_t shards = hands_.size();
  uint64_t turn = row_ / shards;
  uint64_t place = row_ % shards;
  for (size_t i = 0; i < records.size(); ++turn, place = 0) {
    for (const uint64_t first = first_dealt_to(turn, shards); place < shards && i < records.size(); ++place) {
      const uint64_t shard = first + place;
      hands_[shard < shards ? shard : shard - shards].push_back(records[i++]);
    }
  }
  row_ += records.size();
  return hands_;
}

}  // namespace schuss
