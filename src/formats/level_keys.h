#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"
#include "data/token.h"
#include "formats/cells.h"
#include "formats/unicode.h"
#include "kernels/pieces.h"

namespace schuss {

/// The keys of the levels of one column. All spellings of a missing value are one level. So are those of true and of
/// false, which every tool writes in its own letter case, and 202 and 202.0, which pandas writes once one is missing.
class LevelKeys {
 public:
  explicit LevelKeys(uint64_t seed) : seed_(seed), missing_(key_of_constant("")) {}

  uint64_t seed() const { return seed_; }
  uint64_t missing() const { return missing_; }
  /// The cell must be readable as token_key() needs.
  [[gnu::always_inline]] uint64_t operator()(std::string_view cell) const {
    const char* text = cell.data();
    if (cell.size() < kUnusualBelow[static_cast<uint8_t>(*text)] || text[std::max<size_t>(cell.size(), 2) - 2] == '.')
        [[unlikely]] {
      return key_of_unusual(cell, *this);
    }
    return token_key(cell, seed_);
  }

 private:
  /// For each first character, a length that no word with a meaning of its own reaches.
  static constexpr std::array<uint8_t, 256> kUnusualBelow = [] {
    std::array<uint8_t, 256> lengths{};
    const auto add = [&](std::string_view word) {
      uint8_t& length = lengths[static_cast<uint8_t>(word.empty() ? 'N' : word.front())];
      length = std::max(length, static_cast<uint8_t>(word.size() + 1));
    };
    std::ranges::for_each(kMissingSpellings, add);
    for (const std::string_view word : {"TRUE", "FALSE"}) add(word);
    return lengths;
  }();

  /// It takes a copy, so that a caller's own can stay in registers.
  [[gnu::noinline]] static uint64_t key_of_unusual(std::string_view cell, const LevelKeys keys) {
    if (cell == "True" || cell == "TRUE") return keys.key_of_constant("true");
    if (cell == "False" || cell == "FALSE") return keys.key_of_constant("false");
    if (is_missing(cell)) return keys.missing_;
    const bool is_whole =
        cell.size() > 2 && cell.ends_with(".0") && cell.find_first_not_of("-0123456789") == cell.size() - 2;
    return token_key(is_whole ? cell.substr(0, cell.size() - 2) : cell, keys.seed_);
  }

  uint64_t key_of_constant(std::string_view text) const {
    std::array<char, 16> padded{};
    return token_key({padded.data(), text.copy(padded.data(), padded.size())}, seed_);
  }

  uint64_t seed_;
  uint64_t missing_;
};

/// The key of a level in its usual_spelling(). The text may lie anywhere.
inline uint64_t key_of_usual_spelling(const LevelKeys& key_of, std::string_view cell) {
  std::string padded = usual_spelling(cell);
  const size_t size = padded.size();
  padded.append(16, '\0');
  return key_of({padded.data(), size});
}

/// has_other_spelling() for a cell that is readable as token_key() needs.
[[gnu::always_inline]] inline bool needs_respelling(std::string_view cell) {
  std::array<uint64_t, 2> start{};
  std::memcpy(start.data(), cell.data(), sizeof start);
  const bool is_short_ascii = cell.size() <= sizeof start && ((start[0] | start[1]) & 0x8080808080808080) == 0;
  return !is_short_ascii && has_other_spelling(cell);
}

/// For such a cell, which need not be ASCII.
[[gnu::always_inline]] inline uint64_t key_of_any(const LevelKeys& key_of, std::string_view cell) {
  return needs_respelling(cell) ? key_of_usual_spelling(key_of, cell) : key_of(cell);
}

/// The same for many cells at once: in vectors, for as long as the column's cells suit them.
class ColumnKeys {
 public:
  explicit ColumnKeys(uint64_t seed) : key_of_(seed) {}

  const LevelKeys& key_of() const { return key_of_; }
  /// `keys` must lie in a Buffer, where a few more may be overwritten. `room` has a place for each cell.
  void operator()(const kernels::Pieces& given, uint64_t* keys, uint32_t* room);

 private:
  LevelKeys key_of_;
  uint32_t calls_until_trial_ = 0;
};

}  // namespace schuss
