#include "online/kept_records.h"

#include <algorithm>

#include "base/archive.h"
#include "data/record_check.h"

namespace schuss {

void KeptRecords::add(const Block& block, size_t row, const Layout& layout) {
  const uint32_t* record = block.records[row];
  const uint32_t start = block.starts[row];
  const size_t size = layout.words(record);
  constexpr size_t kUsualWords = size_t{1} << 21;  // its pages cost nothing until they are written
  if (words_.size() + size > words_.capacity() && words_.size() > kUsualWords / 64)
    words_.reserve(std::max(kUsualWords, 2 * words_.size()));
  words_.resize(words_.size() + size);
  std::copy_n(record, size, words_.data() + words_.size() - size);
  for (auto open = std::ranges::lower_bound(block.open_slots, start, {}, &OpenSlot::word);
       open != block.open_slots.end() && open->word < start + size; ++open) {
    const TokenList& tokens = block.new_tokens;
    token_words_.push_back(open->word - start);
    tokens_.add(tokens.key(open->token), tokens.field(open->token), tokens.text(open->token));
  }
  uint32_t highest = 0;
  for (size_t i = 0; i < layout.entries(record); ++i) highest = std::max(highest, layout.entry_slots(record)[i]);
  row_ends_.push_back({words_.size(), tokens_.size(), highest});
}

void KeptRecords::add(const KeptRecords& other, size_t row) {
  const Position start = other.start_of(row);
  const Position end = other.row_ends_[row];
  words_.insert(words_.end(), other.words_.data() + start.word, other.words_.data() + end.word);
  for (size_t i = start.token; i < end.token; ++i) {
    token_words_.push_back(other.token_words_[i]);
    tokens_.add(other.tokens_.key(i), other.tokens_.field(i), other.tokens_.text(i));
  }
  row_ends_.push_back({words_.size(), tokens_.size(), end.highest_direct_slot});
}

void KeptRecords::truncate(size_t rows) {
  if (rows >= size()) return;
  KeptRecords fewer;
  for (size_t row = 0; row < rows; ++row) fewer.add(*this, row);
  *this = std::move(fewer);
}

void KeptRecords::copy_to(Block& block, size_t row, const ParseSetup& setup) const {
  const Vocabulary& vocabulary = setup.vocabulary;
  const uint32_t start = block.add_record(words(row));
  uint32_t* record = block.words.data() + start;
  std::copy_n(words_.data() + start_of(row).word, words(row), record);
  block.highest_direct_slot = std::max(block.highest_direct_slot, row_ends_[row].highest_direct_slot);
  if (!setup.learns() && row_ends_[row].highest_direct_slot >= vocabulary.direct_slots()) {
    const Layout layout = setup.schema.layout();
    for (uint32_t& slot : std::span(record + layout.fixed_words() + 1, layout.entries(record)))
      slot = slot < vocabulary.direct_slots() ? slot : 0;
  }
  const Dictionary::View dictionary = vocabulary.dictionary();
  for (size_t i = start_of(row).token; i < row_ends_[row].token; ++i) {
    uint32_t& slot = record[token_words_[i]] = dictionary.find(tokens_.key(i));
    if (slot != 0) continue;
    if (vocabulary.is_closed(tokens_.field(i))) {
      slot = vocabulary.hashed().slot(tokens_.key(i));
    } else if (setup.learns()) {
      block.open_slots.push_back({start + token_words_[i], static_cast<uint32_t>(block.new_tokens.size())});
      block.new_tokens.add(tokens_.key(i), tokens_.field(i), tokens_.text(i));
    }
  }
}

void KeptRecords::check(const Schema& schema) const {
  const Layout layout = schema.layout();
  const uint32_t direct_slots = Vocabulary(schema, 1).first_named();
  tokens_.check(schema.columns.size());
  expect_well_formed(token_words_.size() == tokens_.size());
  for (size_t row = 0; row < size(); ++row) {
    const Position start = start_of(row);
    const Position end = row_ends_[row];
    expect_well_formed(end.word <= words_.size() && end.token <= tokens_.size() && start.token <= end.token);
    expect_well_formed(start.word <= end.word && end.highest_direct_slot < direct_slots);
    // The label is kept as a cell, and its word here may be anything.
    std::vector<uint32_t> record(words_.data() + start.word, words_.data() + end.word);
    record.resize(std::max(record.size(), layout.label() + 1));
    record[layout.label()] = 0;
    expect_well_formed(RecordCheck{layout, size_t{end.highest_direct_slot} + 1}(record) == words(row));
    for (size_t i = start.token; i < end.token; ++i) {
      const size_t word = token_words_[i];
      expect_well_formed(word - layout.first_category() < layout.categories ||
                         word - (layout.fixed_words() + 1) < layout.entries(record.data()));
    }
  }
}

}  // namespace schuss
