#include "cluster/lot.h"

#include <cstring>

#include "base/hash.h"

namespace schuss {
namespace {

/// Small enough to stay in the cache while it is copied about.
constexpr size_t kLotFrameWords = size_t{1} << 18;

void list_new_keys(const TokenList& names, size_t& sent, Buffer<uint64_t>& keys) {
  keys.clear();
  for (; sent < names.size(); ++sent) keys.push_back(names.key(sent));
}

}  // namespace

void list_records(const Layout& layout, std::span<const uint32_t> words, std::vector<const uint32_t*>& records) {
  records.clear();
  const size_t shortest = layout.fixed_words() + (layout.has_entries ? 1 : 0);
  size_t at = 0;
  for (; at + shortest <= words.size(); at += layout.words(&words[at])) records.push_back(&words[at]);
  expect_well_formed(at == words.size());
}

void LotWriter::add(const Block& block) {
  frame_.rows.add(block, layout_, vocabulary_.hashed().first);
  facts_.rows += block.records.size();
  if (frame_.rows.words.size() >= kLotFrameWords) flush();
}

LotFacts LotWriter::finish() {
  if (!frame_.rows.words.empty()) flush();
  return facts_;
}

void LotWriter::flush() {
  list_new_keys(vocabulary_.names(), tokens_sent_, frame_.new_tokens);
  list_new_keys(labels_.names(), labels_sent_, frame_.new_labels);
  frame_.first_hashed = vocabulary_.hashed().first;
  frame_.rows.fields.clear();  // a key alone gives the slot
  ArchiveWriter archive;
  archive(frame_);
  take_frame_(archive.bytes());
  facts_.bytes += frame_.rows.words.size() * sizeof(uint32_t);
  facts_.checksum = hash_bytes(archive.bytes(), facts_.checksum);
  frame_.rows.words.clear();
  frame_.rows.keys.clear();
}

LotDealer::LotDealer(DealRequest request, size_t lot)
    : request_(std::move(request)), lot_(lot), layout_(request_.schema.layout()) {
  expect_well_formed(lot < request_.lots.size());
  for (size_t i = 0; i < lot; ++i) row_ += request_.lots[i].rows;
}

void LotDealer::deal(std::string_view frame, const Worker::TakePiece& take) {
  checksum_ = hash_bytes(frame, checksum_);
  ArchiveReader{frame}(frame_);
  list_records(layout_, frame_.rows.words, records_);
  renumber();

  Dealer dealer(request_.shards, row_);
  const auto& hands = dealer.deal(records_);
  for (size_t shard = 0; shard < hands.size(); ++shard) {
    if (hands[shard].empty()) continue;
    uint32_t* end = scratch(piece_, frame_.rows.words.size());
    for (const uint32_t* record : hands[shard]) end = std::copy_n(record, layout_.words(record), end);
    take(shard, row_, {reinterpret_cast<const char*>(piece_.data()), reinterpret_cast<const char*>(end)});
  }
  row_ += records_.size();
}

void LotDealer::renumber() {
  const Dictionary::View dictionary = request_.vocabulary->dictionary();
  const HashedSlots hashed = request_.vocabulary->hashed();
  for (const uint64_t key : frame_.new_tokens) slot_of_name_.push_back(dictionary.find_or(key, hashed.slot(key)));
  for (const uint64_t key : frame_.new_labels) code_of_label_.push_back(request_.labels->dictionary().find(key));
  Buffer<uint64_t>& keys = frame_.rows.keys;  // which become their slots
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i + 16 < keys.size()) dictionary.prefetch(keys[i + 16]);
    keys[i] = dictionary.find_or(keys[i], hashed.slot(keys[i]));
  }

  const uint32_t first_named = request_.vocabulary->first_named();
  const auto renumber_slots = [&, first_hashed = frame_.first_hashed](std::span<uint32_t> slots) {
    for (uint32_t& slot : slots) {
      if (slot >= first_hashed) {
        slot = static_cast<uint32_t>(keys.at(slot - first_hashed));
      } else if (slot >= first_named) {
        slot = slot_of_name_.at(slot - first_named);
      }
    }
  };
  uint32_t* words = frame_.rows.words.data();
  for (const uint32_t* start : records_) {
    uint32_t* record = words + (start - words);
    if (request_.schema.label_is_class) record[layout_.label()] = code_of_label_.at(record[layout_.label()]);
    renumber_slots({record + layout_.first_category(), layout_.categories});
    if (layout_.has_entries) renumber_slots({record + layout_.fixed_words() + 1, layout_.entries(record)});
  }
}

}  // namespace schuss
