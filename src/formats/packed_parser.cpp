#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "base/archive.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/record_check.h"
#include "formats/binding.h"
#include "formats/cells.h"
#include "formats/packed_frame.h"
#include "formats/packed_rows.h"

namespace schuss {
namespace {

class PackedParser : public Parser {
 public:
  using Parser::Parser;

 private:
  /// A word of a packed record and the word of ours that it fills.
  struct Move {
    size_t from;
    size_t to;
    double shift;  ///< From the packed origin to ours.
  };

  /// Those of one field.
  struct Tokens {
    std::vector<uint64_t> keys;
    std::vector<uint32_t> words;
    std::vector<uint32_t> names;  ///< In the file's vocabulary, or kAbsent.
  };

  void parse_rows(Chunk& chunk) override {
    if (chunk.source != source_) bind_to(chunk.source);
    try {
      ArchiveReader(chunk.text())(frame_);
      expect_well_formed(frame_.keys.size() == frame_.fields.size());
      block_->unlabelled = frame_.unlabelled;
      if (frame_.unlabelled + frame_.skipped > 0 && !reads_labels()) {
        fail(
            "{} was packed without its rows that are bad or have no label, so predictions would not line up with "
            "the original. Predict from the original",
            printable(source_->name));
      }
      const RecordCheck check{.layout = packed_,
                              .label_codes = header().schema.label_is_class ? header().labels.names().size() : 0};
      for (std::span<const uint32_t> rest = frame_.words; !rest.empty();)
        add_record(std::exchange(rest, rest.subspan(check(rest))).data());
    } catch (const Malformed& error) {
      fail("{} is damaged: {}. Pack it again", printable(source_->name), error.what());
    }
    const TokenList& names = header().vocabulary.names();
    for (uint32_t field = 0; field < tokens_.size(); ++field) {
      Tokens& tokens = tokens_[field];
      const auto spell = [&](size_t i) {
        if (tokens.names[i] != kAbsent) return std::string(names.text(tokens.names[i]));
        const auto known = hashed_names_.find(tokens.keys[i]);
        return known != hashed_names_.end() ? known->second : fmt::format("#{:016x}", tokens.keys[i]);
      };
      resolve(field, tokens.keys, [&](size_t i) { return tokens.words[i]; }, spell);
      tokens.keys.clear();
      tokens.words.clear();
      tokens.names.clear();
    }
  }

  const PackedHeader& header() const { return *source_->packed; }

  void bind_to(const std::shared_ptr<const Source>& source) {
    const Schema& theirs = source->packed->schema;
    packed_ = theirs.layout();
    std::vector<std::string> names;
    std::vector<size_t> words;
    size_t number_word = packed_.first_number();
    size_t category_word = packed_.first_category();
    size_t their_date = 0;
    for (const Column& column : theirs.columns) {
      names.push_back(column.name);
      words.push_back(column.role == Role::kNumber     ? number_word++
                      : column.role == Role::kCategory ? category_word++
                      : column.role == Role::kDate     ? their_date++
                                                       : 0);
    }
    const std::vector<uint32_t> positions = bind_names(setup_.schema, names, *source, setup_.purpose);
    numbers_ = categories_ = {};
    std::vector<Move> dates;  // by their numbers among the dates
    fields_.assign(names.size(), theirs.format == Format::kCsv ? kAbsent : 0);
    for (uint32_t field = 0; field < positions.size(); ++field) {
      const Column& ours = setup_.schema.columns[field];
      const bool is_unread = !reads_labels() && (ours.role == Role::kLabel || ours.role == Role::kWeight);
      if (ours.role == Role::kIgnored || positions[field] == kAbsent || is_unread) continue;
      const Column& column = theirs.columns[positions[field]];
      if (column.role != ours.role || column.name != ours.name) {
        fail("{} was packed with {} as {}, but it is needed with {} as {}. Pack it again with that option",
             printable(source->name), in_quotes(column.name), name_of(column.role), in_quotes(ours.name),
             name_of(ours.role));
      }
      const size_t from = words[positions[field]];
      if (ours.role == Role::kNumber)
        numbers_.push_back({from, layout_.first_number() + numbers_.size(), column.origin - ours.origin});
      if (ours.role == Role::kCategory) categories_.push_back({from, layout_.first_category() + categories_.size(), 0});
      if (ours.role == Role::kDate) dates.push_back({from, dates.size(), column.origin - ours.origin});
      if (ours.role == Role::kText && theirs.ngrams != setup_.schema.ngrams) {
        fail("{} was packed with --ngrams {}, but is needed with {}. Pack it again with that option",
             printable(source->name), theirs.ngrams, setup_.schema.ngrams);
      }
      fields_[positions[field]] = field;
    }
    for (const Move& date : dates) {
      numbers_.push_back({packed_.trend_word(date.from), layout_.trend_word(date.to), date.shift});
      for (size_t i = 0; i < kDateParts.size(); ++i)
        categories_.push_back({packed_.first_date_part(date.from) + i, layout_.first_date_part(date.to) + i, 0});
    }
    namespaces_.clear();
    for (const std::string& name : setup_.schema.namespaces) {
      const auto found = std::ranges::find(theirs.namespaces, name);
      if (found == theirs.namespaces.end())
        fail("the first rows of {} had no namespace {} when it was packed, so it cannot be crossed. Read the original",
             printable(source->name), in_quotes(name));
      namespaces_.push_back(static_cast<size_t>(found - theirs.namespaces.begin()));
    }
    label_origins_ = {theirs.label().origin, setup_.schema.label().origin};
    const TokenList frequent = source->packed->vocabulary.hashed_names().winners();
    hashed_names_.clear();
    for (size_t i = 0; i < frequent.size(); ++i) hashed_names_.emplace(frequent.key(i), frequent.text(i));
    source_ = source;
  }

  static uint32_t shifted(uint32_t word, double shift) {
    return shift == 0
               ? word
               : std::bit_cast<uint32_t>(static_cast<float>(static_cast<double>(std::bit_cast<float>(word)) + shift));
  }

  void add_record(const uint32_t* from) {
    const uint32_t start =
        block_->add_record(layout_.fixed_words() + (layout_.has_entries ? 1 + 2 * packed_.entries(from) : 0));
    uint32_t* to = block_->words.data() + start;
    if (layout_.has_weight) to[Layout::kWeight] = std::bit_cast<uint32_t>(packed_.weight(from));
    if (layout_.has_offset) to[Layout::kOffset] = from[Layout::kOffset];
    for (const Move& move : numbers_) to[move.to] = shifted(from[move.from], move.shift);
    for (const Move& move : categories_) expect_well_formed(translate(from[move.from], start + move.to));
    for (size_t i = 0; i < namespaces_.size(); ++i) {
      std::copy_n(from + packed_.first_namespace() + 2 * namespaces_[i], 2, to + layout_.first_namespace() + 2 * i);
    }
    if (layout_.has_entries) add_entries(from, start + layout_.fixed_words());
    if (reads_labels()) add_label(from[packed_.label()]);
  }

  void add_entries(const uint32_t* from, size_t count_word) {
    values_.clear();
    for (size_t i = 0; i < packed_.entries(from); ++i) {
      if (translate(packed_.entry_slots(from)[i], count_word + 1 + values_.size()))
        values_.push_back(packed_.entry_values(from)[i]);
    }
    block_->words[count_word] = static_cast<uint32_t>(values_.size());
    std::ranges::copy(values_, block_->words.data() + count_word + 1 + values_.size());
    block_->words.resize(count_word + 1 + 2 * values_.size());
  }

  /// Returns false for the token of a column that is left out.
  bool translate(uint32_t slot, size_t word) {
    const Vocabulary& theirs = header().vocabulary;
    if (slot < theirs.first_named()) {
      const uint32_t limit = setup_.learns() ? setup_.vocabulary.first_named() : setup_.vocabulary.direct_slots();
      block_->words[word] = slot < limit ? slot : 0;
      block_->highest_direct_slot = std::max(block_->highest_direct_slot, block_->words[word]);
      return true;
    }
    const bool is_named = slot < theirs.hashed().first;
    const uint32_t index = slot - (is_named ? theirs.first_named() : theirs.hashed().first);
    expect_well_formed(index < (is_named ? theirs.names().size() : frame_.keys.size()));
    const uint32_t field = is_named ? theirs.names().field(index) : frame_.fields[index];
    expect_well_formed(field < fields_.size());
    if (fields_[field] == kAbsent) return false;
    Tokens& tokens = tokens_[fields_[field]];
    tokens.keys.push_back(is_named ? theirs.names().key(index) : frame_.keys[index]);
    tokens.words.push_back(static_cast<uint32_t>(word));
    tokens.names.push_back(is_named ? index : kAbsent);
    return true;
  }

  void add_label(uint32_t word) {
    const size_t row = block_->starts.size() - 1;
    const bool was_class = header().schema.label_is_class;
    const auto [their_origin, our_origin] = label_origins_;
    uint32_t& ours = block_->words[block_->starts[row] + label_word_];
    if (!was_class && !setup_.schema.label_is_class) {
      ours = shifted(word, their_origin - our_origin);
      return;
    }
    const TokenList& spellings = header().labels.names();
    expect_well_formed(!was_class || word - 1 < spellings.size());
    spelling_.clear();
    if (was_class) {
      spelling_.assign(spellings.text(word - 1).begin(), spellings.text(word - 1).end());
    } else if (their_origin == 0) {
      fmt::format_to(std::back_inserter(spelling_), "{}", std::bit_cast<float>(word));
    } else {
      fmt::format_to(std::back_inserter(spelling_), "{}",
                     static_cast<double>(std::bit_cast<float>(word)) + their_origin);
    }
    const std::string_view text(spelling_.data(), spelling_.size());
    if (setup_.schema.label_is_class) {
      set_class(row, text, nullptr);
      return;
    }
    const std::optional<double> value = read_number(text, '.');
    const std::optional<float> stored = value ? to_stored(*value, our_origin) : std::nullopt;
    if (!stored) fail("{}: the label {}", printable(source_->name), not_a_number(text, "Choose a loss for classes"));
    ours = std::bit_cast<uint32_t>(*stored);
  }

  std::shared_ptr<const Source> source_;
  Layout packed_;
  std::vector<Move> numbers_;
  std::vector<Move> categories_;
  std::vector<size_t> namespaces_;  // theirs, for each of ours
  std::vector<uint32_t> fields_;    // ours, for each of theirs
  std::pair<double, double> label_origins_;
  std::unordered_map<uint64_t, std::string> hashed_names_;
  PackedFrame frame_;
  std::vector<Tokens> tokens_ = std::vector<Tokens>(setup_.schema.columns.size());
  std::vector<uint32_t> values_;
  Buffer<char> spelling_ = Buffer<char>(64);
};

}  // namespace

std::unique_ptr<Parser> make_packed_parser(const ParseSetup& setup) { return std::make_unique<PackedParser>(setup); }

}  // namespace schuss
