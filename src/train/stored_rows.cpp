#include "train/stored_rows.h"

#include <algorithm>

#include "base/memory_limit.h"
#include "cuda/cuda_objective.h"
#include "engine/thread_engine.h"
#include "train/device.h"

namespace schuss {

uint64_t memory_for_rows(const Options& options) {
  const uint64_t budget = std::min(options.memory.value_or(memory_limit() / 2), memory_limit());
  return budget - std::min(budget * 3 / 4, uint64_t{320} << 20);
}

StoredRows store_rows(Session& session, Input& input, const ModelData* known, Reading& reading) {
  const Options& options = session.options();
  const uint64_t count = options.shards.value_or(1);
  StoredRows stored;
  std::vector<RowStore> shards;
  Dealer dealer(count, 0);
  const auto prepare = [&](const Chunk&, const Block& block, Ticket ticket) {
    stored.surveyor->prepare(block.records, ticket.slot);
  };
  const auto consume = [&](const Block& block, Ticket ticket) {
    if (count == 1) {
      shards[0].add(block.records);
    } else {
      const auto& hands = dealer.deal(block.records);
      for (size_t shard = 0; shard < count; ++shard) shards[shard].add(hands[shard]);
    }
    stored.surveyor->add(block.records, ticket.slot, reading.labels.names().size(), reading.vocabulary->scaled_slots());
  };
  read_all(session, input, Purpose::kLearn, known, reading, [&] {
    if (options.device == Device::kCuda) check_cuda_takes(reading.schema);
    shards.clear();
    for (uint64_t shard = 0; shard < count; ++shard)
      shards.emplace_back(reading.schema.layout(), memory_for_rows(options) / count, Hand{shard, count});
    dealer = Dealer(count, 0);
    stored.surveyor =
        std::make_unique<Surveyor>(reading.schema, session.seed(), kStoredSample, pipeline_depth(session.pool()));
    return Reader::Stages{prepare, consume};
  });

  for (RowStore& shard : shards) {
    shard.finish();
    stored.shard_rows.push_back(shard.rows());
    stored.bytes += shard.bytes();
  }
  if (count == 1) {
    stored.store = std::make_unique<RowStore>(std::move(shards[0]));
  } else {
    stored.engine =
        std::make_shared<ThreadEngine>(Site{session.pool(), objectives_on_device(options), std::move(shards)});
  }
  return stored;
}

}  // namespace schuss
