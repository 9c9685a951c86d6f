#include "train/withheld_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "data/pass_order.h"

namespace schuss {

uint64_t most_judged_rows(uint64_t rows, uint64_t bytes) {
  const uint64_t fitting = kStoredSample.sample_bytes / std::max<uint64_t>(1, bytes / rows);
  return std::clamp<uint64_t>(fitting, 256, std::clamp<uint64_t>(rows / 5, 10'000, 50'000));
}

std::shared_ptr<const WithheldRows> withhold(const Options& options, Reading& reading, StoredRows& stored) {
  if (!stored.store) fail<UsageError>("--hold-out does not work on shards. Use --validate");
  const RowStore& all = *stored.store;
  const Layout layout = reading.schema.layout();
  const uint64_t seed = options.seed.value_or(0);
  const double share = options.hold_out.value_or(0);
  const double first = share * static_cast<double>(options.fold.value_or(1) - 1);
  const double judged_share =
      static_cast<double>(most_judged_rows(all.rows(), all.bytes())) / static_cast<double>(all.rows());

  auto withheld = std::make_shared<WithheldRows>();
  auto store = std::make_shared<RowStore>(layout, std::min(all.spare_bytes() / 2, all.bytes()));
  auto surveyor = std::make_shared<Surveyor>(reading.schema, seed, kStoredSample, 1);
  const PassOrder order(all, seed, std::nullopt);
  const RowRanks ranks(seed);
  PassOrder::Window window;
  for (uint64_t index = 0, row = 0; index < order.windows(); ++index) {
    order.read(index, window);
    size_t kept = 0;
    for (const uint32_t* record : window.records) {
      const double place = static_cast<double>(ranks(row++) >> 11) * 0x1p-53 - first;
      if (place < 0 || place >= share) {
        window.records[kept++] = record;
        continue;
      }
      ++withheld->count;
      if (place < judged_share) withheld->words.insert(withheld->words.end(), record, record + layout.words(record));
    }
    const kernels::Records records = kernels::Records(window.records).first(kept);
    store->add(records);
    surveyor->prepare(records, 0);
    surveyor->add(records, 0, reading.labels.names().size(), reading.vocabulary->scaled_slots());
  }
  store->finish();
  for (size_t at = 0; at < withheld->words.size(); at += layout.words(&withheld->words[at]))
    withheld->judged.push_back(&withheld->words[at]);
  if (store->rows() == 0 || withheld->judged.empty()) {
    fail("--hold-out {} leaves none of the {} to {}. Give another share", share, counted(all.rows(), "row"),
         store->rows() == 0 ? "learn from" : "judge by");
  }
  reading.rows = store->rows();
  stored = {surveyor, {store->rows()}, store->bytes(), store};
  return withheld;
}

}  // namespace schuss
