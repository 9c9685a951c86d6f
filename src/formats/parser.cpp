#include "formats/parser.h"

#include <fmt/core.h>

#include <cmath>

#include "base/input_limits.h"
#include "base/text.h"
#include "formats/cells.h"

namespace schuss {

Parser::Parser(const ParseSetup& setup)
    : setup_(setup), layout_(setup.schema.layout()), label_word_(layout_.label()), unknown_(setup.vocabulary.fields()) {
  for (const uint32_t field : setup.schema.with_role(Role::kDate)) {
    DateField& date = date_fields_.emplace_back(DateField{field});
    for (size_t level = 0; level < kDateLevels; ++level)
      date.keys[level] = token_key_of_copy(date_level_name(level), field_seed(setup.schema.columns[field].name));
  }
}

void Parser::parse(Chunk& chunk, Block& block) {
  begin_block(chunk, block);
  parse_rows(chunk);
  end_block();
}

void Parser::begin_block(const Chunk& chunk, Block& block) {
  const Vocabulary& vocabulary = setup_.vocabulary;
  for (uint32_t field = 0; field < unknown_.size(); ++field) {
    if (setup_.purpose == Purpose::kPack || !vocabulary.is_closed(field)) {
      unknown_[field] = setup_.learns() ? Unknown::kOpen : Unknown::kIgnored;
    } else {
      unknown_[field] = vocabulary.names_in(field) == 0 ? Unknown::kAllHashed : Unknown::kHashed;
    }
  }
  dictionary_ = vocabulary.dictionary();  // after the flags, so that it is whole for every closed field
  labels_ = setup_.labels.dictionary();
  // Primes, so as not to fall in step with the columns. A long input can be sampled thinly.
  sample_stride_ = chunk.index < 16 ? 3 : chunk.index < 256 ? 31 : 251;
  next_sample_ = chunk.index % sample_stride_;
  text_ = chunk.text();
  counted_to_ = text_.data();
  lines_counted_ = 0;
  block_ = &block;
  block.reset(chunk);
  block.words.reserve(1);  // offsets are added to its start, even if no row is good
}

void Parser::end_block() {
  Block& block = *block_;
  if (setup_.schema.has_weights_apart && block.source && !block.source->has_weights_apart && !block.source->packed) {
    for (const uint32_t start : block.starts) block.words[start + Layout::kWeight] = std::bit_cast<uint32_t>(1.0F);
  }
  // Slots are given in the order of the rows, however the parser went through them.
  if (!std::ranges::is_sorted(block.open_slots, {}, &OpenSlot::word))
    std::ranges::sort(block.open_slots, {}, &OpenSlot::word);
  if (block.bad_rows.size() > 1) std::ranges::stable_sort(block.bad_rows, {}, &BadRow::line);
  const uint32_t** records = scratch(block.records, block.starts.size());
  for (const uint32_t start : block.starts) *records++ = block.words.data() + start;
}

const uint32_t* Parser::look_up(std::span<const uint64_t> keys, bool expects_misses) {
  if (keys.size() > found_.size()) scratch(found_, keys.size());
  uint32_t* found = found_.data();
  const Dictionary::View dictionary = dictionary_;
  const auto find_each = [=](auto find) {
    size_t i = 0;
    if (!dictionary.is_small()) {
      const size_t ahead = std::min<size_t>(32, keys.size());
      for (const uint64_t key : keys.first(ahead)) dictionary.prefetch(key);
      for (; i + ahead < keys.size(); ++i) {
        dictionary.prefetch(keys[i + ahead]);
        found[i] = find(keys[i]);
      }
    }
    for (; i < keys.size(); ++i) found[i] = find(keys[i]);
  };
  expects_misses ? find_each([=](uint64_t key) { return dictionary.find_or(key, 0); })
                 : find_each([=](uint64_t key) { return dictionary.find(key); });
  return found;
}

void Parser::leave_class_open(size_t row, uint64_t key, std::string_view text) {
  block_->open_labels.push_back({row, 0, key, spell_class(text)});
}

void Parser::set_dates(size_t date, std::span<const double> instants, std::span<const uint32_t> starts) {
  constexpr size_t kParts = kDateParts.size();
  const DateField& known = date_fields_[date];
  const double origin = setup_.schema.columns[known.field].origin;
  uint8_t* levels = scratch(date_levels_, kParts * instants.size());
  uint32_t* trends = block_->words.data() + layout_.trend_word(date);
  for (size_t r = 0; r < instants.size(); ++r) {
    std::ranges::copy(date_levels(instants[r]), levels + kParts * r);
    trends[starts[r]] = std::bit_cast<uint32_t>(static_cast<float>(instants[r] / kSecondsInDay - origin));
  }
  std::ranges::transform(date_levels_, scratch(date_keys_, date_levels_.size()),
                         [&](uint8_t level) { return known.keys[level]; });
  resolve(
      known.field, date_keys_,
      [starts, first = layout_.first_date_part(date)](size_t i) { return starts[i / kParts] + first + i % kParts; },
      [levels](size_t i) { return date_level_name(levels[i]); });
}

void Parser::begin_record_with_words() {
  block_->add_record(layout_.fixed_words() + 1);
  word_counts_.clear();
}

void Parser::add_words(uint32_t field, uint64_t seed, std::string_view cell) {
  if (is_missing(cell)) return;
  words_.count(cell, seed);
  if (words_.keys().empty()) return;
  constexpr uint32_t kMinus = 1U << 31;
  *word_counts_.insert(word_counts_.end(), words_.counts().begin(), words_.counts().end()) |= kMinus;
  const size_t first = block_->words.size();
  block_->words.resize(first + words_.keys().size());
  resolve(field, words_.keys(), [first](size_t i) { return first + i; }, [&](size_t i) { return words_.spell(i); });
}

void Parser::end_record_with_words() {
  block_->words[block_->starts.back() + layout_.fixed_words()] = static_cast<uint32_t>(word_counts_.size());
  const size_t first = block_->words.size();
  block_->words.resize(first + word_counts_.size());
  std::ranges::copy(word_counts_, block_->words.data() + first);
}

size_t Parser::line_of(const char* position) {
  if (position == nullptr) return 0;
  if (position >= counted_to_) {
    lines_counted_ += static_cast<size_t>(std::count(counted_to_, position, '\n'));
  } else {
    lines_counted_ -= static_cast<size_t>(std::count(position, counted_to_, '\n'));
  }
  counted_to_ = position;
  return lines_counted_;
}

void Parser::reject(const char* position, std::string column, std::string problem) {
  block_->bad_rows.push_back({line_of(position), std::move(column), std::move(problem), block_->starts.size()});
}

std::optional<float> Parser::to_stored(double value, double origin) {
  if (!(std::abs(value - origin) <= static_cast<double>(kLargestNumber))) return std::nullopt;
  return static_cast<float>(value - origin);
}

std::string Parser::remedy_for(const Column& column) {
  if (column.role == Role::kNumber)
    return fmt::format("Correct it, or pass {}", typed_option("categorical", column.name));
  return column.role == Role::kLabel ? "Correct it, or pass --loss softmax if labels are classes" : "Correct it";
}

std::string Parser::not_a_number(std::string_view text, std::string_view remedy) {
  const std::optional<double> value = to_number(text);
  if (value && std::abs(*value) < static_cast<double>(kLargestNumber) / 2)
    return fmt::format("{} has a decimal point, and this table is read with decimal commas. {}", in_quotes(text),
                       remedy);
  if (value || is_infinity(text)) {
    return fmt::format("{} is beyond {:g}, the largest number that schuss takes. Correct it", in_quotes(text),
                       kLargestNumber);
  }
  if (read_number(text, ',') && text.find(',') != std::string_view::npos)
    return fmt::format("{} is not a number unless --decimal , makes the comma a decimal mark. {}", in_quotes(text),
                       remedy);
  return fmt::format("{} is not a number. {}", in_quotes(text), remedy);
}

}  // namespace schuss
