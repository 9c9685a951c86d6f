#include "train/stored_rows.h"

#include <algorithm>

#include "base/memory_limit.h"
#include "cuda/cuda_rows.h"
#include "engine/thread_engine.h"
#include "formats/arrays/array_chunks.h"
#include "train/device.h"

namespace schuss {

uint64_t memory_for_rows(const Options& options) {
  const uint64_t budget = std::min(options.memory.value_or(memory_limit() / 2), memory_limit());
  return budget - std::min(budget * 3 / 4, uint64_t{320} << 20);
}

namespace {

/// Rows in memory are known before they are parsed, unless the parser leaves one out or gives an index another slot.
struct NotAsForeseen : std::exception {};

using Batches = std::span<const std::shared_ptr<ArrayBatch>>;

/// Empty unless the input is one large table or matrix in memory.
Batches batches_in_memory(const Input& input) {
  const auto* table = dynamic_cast<const BatchesInMemory*>(input.origins().front().get());
  return table == nullptr || input.origins().size() > 1 || input.head_is_everything() ? Batches() : table->batches();
}

/// Saves copying the many early rows that the sample would drop again.
void foresee_sample(Batches batches, const Layout& layout, Surveyor& surveyor) {
  uint64_t rows = 0;
  uint64_t entries = 0;
  for (const std::shared_ptr<ArrayBatch>& batch : batches) {
    rows += batch->rows;
    if (batch->sparse) entries += batch->sparse_start(batch->rows) - batch->sparse_start(0);
  }
  surveyor.limit_to({}, rows, (rows * layout.fixed_words() + 2 * entries) * sizeof(uint32_t));
}

/// For a sparse matrix in SciPy's usual form.
std::optional<LentEntries> entries_to_borrow(const Input& input, const ArrayBatch& batch, const Layout& layout) {
  const std::optional<SparseMatrix>& sparse = batch.sparse;
  if (!sparse || sparse->starts.type != NumberType::kInt32 || sparse->indices.type != NumberType::kInt32)
    return std::nullopt;
  const std::optional<kernels::ForeignColumn> values = Array::of(sparse->values).floats(0);
  if (!values) return std::nullopt;
  return LentEntries(
      layout,
      {static_cast<const int32_t*>(sparse->starts.values), static_cast<const uint32_t*>(sparse->indices.values),
       values->first, std::min(sparse->indices.rows, sparse->values.rows), values->are_doubles},
      input.origins().front());
}

StoredRows try_storing(Session& session, Input& input, const ModelData* known, Reading& reading, Batches foreseen) {
  const Options& options = session.options();
  // Descent makes its features anew in each pass, and can make them from the user's matrix as quickly as from a copy.
  const bool only_descends = options.passes && options.method != Method::kBatch && options.method != Method::kLbfgs;
  const uint64_t count = options.shards.value_or(1);
  StoredRows stored;
  std::vector<RowStore> shards;
  Dealer dealer(count, 0);
  const auto prepare = [&](const Chunk&, const Block& block, Ticket ticket) {
    stored.surveyor->prepare(block.records, ticket.slot);
  };
  const auto consume = [&](const Block& block, Ticket ticket) {
    if (!foreseen.empty() && block.records.size() != block.lines) throw NotAsForeseen();
    if (shards[0].lent() != nullptr && reading.vocabulary->names().size() > 0) throw NotAsForeseen();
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
    if (!foreseen.empty() && only_descends && count == 1) {
      if (std::optional<LentEntries> lent = entries_to_borrow(input, *foreseen.front(), reading.schema.layout()))
        shards[0].borrow(std::move(*lent));
    }
    dealer = Dealer(count, 0);
    Surveyor::Limits limits = kStoredSample;
    limits.samples_sizes = count == 1;
    stored.surveyor =
        std::make_unique<Surveyor>(reading.schema, session.seed(), limits, pipeline_depth(session.pool()));
    foresee_sample(foreseen, reading.schema.layout(), *stored.surveyor);
    return Reader::Stages{prepare, consume};
  });

  if (LentEntries* lent = shards[0].lent()) lent->set_highest_slot(reading.vocabulary->direct_slots() - 1);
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

}  // namespace

StoredRows store_rows(Session& session, Input& input, const ModelData* known, Reading& reading) {
  try {
    return try_storing(session, input, known, reading, batches_in_memory(input));
  } catch (const NotAsForeseen&) {
    input.rewind();
    return try_storing(session, input, known, reading, {});
  }
}

}  // namespace schuss
