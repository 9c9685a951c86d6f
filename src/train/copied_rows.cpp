#include "train/copied_rows.h"

#include <algorithm>
#include <functional>

#include "base/fail.h"
#include "base/text.h"
#include "data/pass_order.h"
#include "features/featuriser.h"

namespace schuss {
namespace {

/// Replaces the stored rows by what `edit` makes of them, some at a time and in their order.
void copy_rows(uint64_t seed, Reading& reading, StoredRows& stored, const std::function<Records(Records)>& edit) {
  const RowStore& all = *stored.store;
  auto store = std::make_shared<RowStore>(reading.schema.layout(), std::min(all.spare_bytes() / 2, all.bytes()));
  auto surveyor = std::make_shared<Surveyor>(reading.schema, seed, kStoredSample, 1);
  const PassOrder order(all, seed, std::nullopt);
  PassOrder::Window window;
  for (size_t index = 0; index < order.windows(); ++index) {
    order.read(index, window);
    const Records records = edit(window.records);
    store->add(records);
    surveyor->prepare(records, 0);
    surveyor->add(records, 0, reading.labels.names().size(), reading.vocabulary->scaled_slots());
  }
  store->finish();
  reading.rows = store->rows();
  stored = {.surveyor = surveyor, .shard_rows = {store->rows()}, .bytes = store->bytes(), .store = store};
}

/// Lists the records that lie one after another in `rows.words`.
void list_records(const Layout& layout, WithheldRows& rows) {
  rows.judged.clear();
  for (size_t at = 0; at < rows.words.size(); at += layout.words(&rows.words[at]))
    rows.judged.push_back(&rows.words[at]);
}

}  // namespace

uint64_t most_judged_rows(uint64_t rows, uint64_t bytes) {
  const uint64_t fitting = kStoredSample.sample_bytes / std::max<uint64_t>(1, bytes / rows);
  return std::clamp<uint64_t>(fitting, 256, std::clamp<uint64_t>(rows / 5, 10'000, 50'000));
}

std::shared_ptr<const WithheldRows> withhold(const Options& options, Reading& reading, StoredRows& stored) {
  if (!stored.store) fail<UsageError>("--hold-out does not work on shards. Use --validate");
  const Layout layout = reading.schema.layout();
  const uint64_t all_rows = reading.rows;
  const double share = options.hold_out.value_or(0);
  const double first = share * static_cast<double>(options.fold.value_or(1) - 1);
  const double judged_share =
      static_cast<double>(most_judged_rows(all_rows, stored.bytes)) / static_cast<double>(all_rows);

  auto withheld = std::make_shared<WithheldRows>();
  const RowRanks ranks(options.seed.value_or(0));
  uint64_t row = 0;
  std::vector<const uint32_t*> kept;
  copy_rows(options.seed.value_or(0), reading, stored, [&](Records records) {
    kept.clear();
    for (const uint32_t* record : records) {
      const double place = static_cast<double>(ranks(row++) >> 11) * 0x1p-53 - first;
      if (place < 0 || place >= share) {
        kept.push_back(record);
      } else if (place < judged_share) {
        withheld->words.insert(withheld->words.end(), record, record + layout.words(record));
      }
    }
    return Records(kept);
  });
  withheld->count = all_rows - reading.rows;
  list_records(layout, *withheld);
  if (reading.rows == 0 || withheld->judged.empty()) {
    fail("--hold-out {} leaves none of the {} to {}. Give another share", share, counted(all_rows, "row"),
         reading.rows == 0 ? "learn from" : "judge by");
  }
  return withheld;
}

void change_bits(unsigned bits, uint64_t seed, Reading& reading, StoredRows& stored,
                 std::shared_ptr<const WithheldRows>& withheld) {
  const std::shared_ptr<const Vocabulary> old = reading.vocabulary;
  auto vocabulary = std::make_shared<Vocabulary>(reading.schema, bits);
  // Names are given in the order of arrival, so a smaller pool would have run out at the same point as it does here.
  std::vector<uint32_t> slots;
  const TokenList& names = old->names();
  for (size_t i = 0; i < names.size(); ++i)
    slots.push_back(vocabulary->add(names.key(i), names.field(i), names.text(i)));
  for (uint32_t field = 0; field < old->fields(); ++field) {
    if (old->is_closed(field)) vocabulary->close(field);
  }
  vocabulary->cover_direct_slot(old->direct_slots() - 1);
  vocabulary->hashed_names() = old->hashed_names();
  reading.vocabulary = vocabulary;
  if (!vocabulary->hashes()) return;

  const Layout layout = reading.schema.layout();
  const auto move = [&](uint32_t& slot) {
    // A hashed slot holds the low bits of its key, which are all that a smaller table needs.
    slot = slot >= old->hashed().first ? vocabulary->hashed().slot(slot - old->hashed().first)
                                       : slots[slot - old->first_named()];
  };
  const auto copy_into = [&](Records records, WithheldRows& copies) {
    copies.words.clear();
    for (const uint32_t* record : records) {
      copies.words.insert(copies.words.end(), record, record + layout.words(record));
      uint32_t* copy = copies.words.data() + copies.words.size() - layout.words(record);
      std::for_each_n(copy + layout.first_category(), layout.categories, move);
      std::for_each_n(copy + layout.fixed_words() + 1, layout.entries(record), move);
    }
    list_records(layout, copies);
    return Records(copies.judged);
  };
  WithheldRows room;
  copy_rows(seed, reading, stored, [&](Records records) { return copy_into(records, room); });
  if (!withheld) return;
  auto moved = std::make_shared<WithheldRows>(WithheldRows{.count = withheld->count});
  copy_into(withheld->judged, *moved);
  withheld = std::move(moved);
}

}  // namespace schuss
