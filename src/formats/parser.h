#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/schema.h"
#include "data/vocabulary.h"
#include "formats/block.h"
#include "formats/words.h"

namespace schuss {

enum class Purpose : uint8_t {
  kLearn,     ///< New tokens get slots. Rows without a label are counted and left out.
  kPack,      ///< Likewise, and the key of every hashed token is kept.
  kEvaluate,  ///< The vocabulary is fixed.
  kPredict,   ///< The vocabulary is fixed, and labels and weights are not read.
};

inline bool learns(Purpose purpose) { return purpose == Purpose::kLearn || purpose == Purpose::kPack; }

struct ParseSetup {
  const Schema& schema;
  const Vocabulary& vocabulary;
  const Vocabulary& labels;
  Purpose purpose;
  /// Which hashed tokens get their names kept depends on where chunks end, which in a stream is up to timing.
  bool samples_hashed_tokens = true;

  bool learns() const { return schuss::learns(purpose); }
  bool samples() const { return learns() && samples_hashed_tokens; }
};

/// Turns chunks into blocks. Each thread has its own.
class Parser {
 public:
  explicit Parser(const ParseSetup& setup);
  virtual ~Parser() = default;

  /// May change the chunk's bytes.
  void parse(Chunk& chunk, Block& block);

  /// The key of a class's spelling, which must lie in a Buffer.
  static uint64_t label_key(std::string_view text) { return token_key(text, kLabelSeed); }
  /// value - origin as a record holds it, unless it is too large.
  static std::optional<float> to_stored(double value, double origin);

 protected:
  virtual void parse_rows(Chunk& chunk) = 0;
  // What parse() does before and after that.
  void begin_block(const Chunk& chunk, Block& block);
  void end_block();

  bool reads_labels() const { return setup_.purpose != Purpose::kPredict; }
  /// The line of the chunk on which a byte stands.
  size_t line_of(const char* position);
  void reject(const char* position, std::string column, std::string problem);

  /// Stores the slot of each token of one field at word_of(i) in the block, or leaves it open.
  /// spell(i) gives a token's text, and is called for few of them.
  template <class WordOf, class Spell>
  void resolve(uint32_t field, std::span<const uint64_t> keys, WordOf word_of, Spell spell) {
    store_slots(field, keys, has_names(field) ? look_up(keys, unknown_[field] == Unknown::kHashed) : nullptr, word_of,
                spell);
  }
  /// The steps of that, for a caller that looks up several fields at once. Only a field with names needs a look-up.
  bool has_names(uint32_t field) const { return unknown_[field] != Unknown::kAllHashed; }
  /// The slot of each key, or 0. Valid until the next call.
  const uint32_t* look_up(std::span<const uint64_t> keys, bool expects_misses);
  template <class WordOf, class Spell>
  void store_slots(uint32_t field, std::span<const uint64_t> keys, const uint32_t* found, WordOf word_of, Spell spell);
  /// Stores the hour, weekday, month and trend of the schema's date column number `date`, counted from 0, in the
  /// records that begin at `starts`. Every date passes through here, whatever its source. See data/calendar.h.
  void set_dates(size_t date, std::span<const double> instants, std::span<const uint32_t> starts);
  /// Stores the number of a class's spelling, which must lie in a Buffer, or leaves it open.
  void set_class(size_t row, std::string_view text, const char* position) {
    if (!store_class(row, text)) block_->open_labels.back().line = line_of(position);
  }
  void set_class_on_line(size_t row, std::string_view text, size_t line) {
    if (!store_class(row, text)) block_->open_labels.back().line = line;
  }
  virtual std::string spell_class(std::string_view text) const { return std::string(text); }

  /// Adds a record whose last part is the words of some cells, given one by one between these two calls.
  void begin_record_with_words();
  void add_words(uint32_t field, uint64_t seed, std::string_view cell);
  void end_record_with_words();

  /// What is wrong with text that should have been a number.
  static std::string not_a_number(std::string_view text, std::string_view remedy);
  static std::string remedy_for(const Column& column);

  ParseSetup setup_;
  Layout layout_;
  size_t label_word_;
  Block* block_ = nullptr;

 private:
  static constexpr uint64_t kLabelSeed = 0x6c62272e07bb0142;
  enum class Unknown : uint8_t { kOpen, kIgnored, kHashed, kAllHashed };

  /// Returns false if it leaves the class open.
  [[gnu::always_inline]] bool store_class(size_t row, std::string_view text) {
    const uint64_t key = label_key(text);
    const uint32_t code = labels_.find(key);
    block_->words[block_->starts[row] + label_word_] = code;
    if (code == 0) leave_class_open(row, key, text);
    return code != 0;
  }

  void leave_class_open(size_t row, uint64_t key, std::string_view text);

  struct DateField {
    uint32_t field;
    std::array<uint64_t, kDateLevels> keys;
  };

  WordCounter words_{setup_.schema.ngrams};
  std::vector<uint32_t> word_counts_;
  std::vector<DateField> date_fields_;
  Buffer<uint8_t> date_levels_;
  Buffer<uint64_t> date_keys_;
  std::vector<Unknown> unknown_;  // for each field: what becomes of a token that is not in the dictionary
  Buffer<uint32_t> found_;
  Dictionary::View dictionary_;
  Dictionary::View labels_;
  size_t sample_stride_ = 1;
  size_t next_sample_ = 0;
  std::string_view text_;
  const char* counted_to_ = nullptr;
  size_t lines_counted_ = 0;
};

template <class WordOf, class Spell>
void Parser::store_slots(uint32_t field, std::span<const uint64_t> keys, const uint32_t* found, WordOf word_of,
                         Spell spell) {
  const HashedSlots hashed = setup_.vocabulary.hashed();
  const Unknown unknown = unknown_[field];
  uint32_t* words = block_->words.data();
  const size_t count = keys.size();
  if (unknown == Unknown::kAllHashed) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) words[word_of(i)] = hashed.slot(keys[i]);
  } else if (unknown == Unknown::kHashed) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i)
      words[word_of(i)] = found[i] | (hashed.slot(keys[i]) & (found[i] == 0 ? ~0U : 0));
  } else {
    uint32_t lowest = 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const uint32_t slot = words[word_of(i)] = found[i];
      lowest = slot < lowest ? slot : lowest;
    }
    for (size_t i = 0; lowest == 0 && unknown == Unknown::kOpen && i < keys.size(); ++i) {
      if (found[i] != 0) continue;
      block_->open_slots.push_back(
          {static_cast<uint32_t>(word_of(i)), static_cast<uint32_t>(block_->new_tokens.size())});
      block_->new_tokens.add(keys[i], field, spell(i));
    }
  }
  if (!setup_.samples()) return;
  // Whether an open token ends up hashed depends on timing here, so the sample is sorted out later.
  for (; next_sample_ < keys.size(); next_sample_ += sample_stride_) {
    const uint32_t slot = words[word_of(next_sample_)];
    if (slot == 0 || slot >= hashed.first) block_->hashed_sample.add(keys[next_sample_], field, spell(next_sample_));
  }
  next_sample_ -= keys.size();
}

}  // namespace schuss
