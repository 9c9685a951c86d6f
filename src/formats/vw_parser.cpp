#include "formats/vw_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/input_limits.h"
#include "formats/cells.h"
#include "formats/line_parser.h"
#include "formats/numbered_slots.h"

namespace schuss {
namespace {

/// [label [importance [base]]] [tag]|[namespace[:scale]] feature[:value] ... |...
///
/// A feature's name is namespace^feature. A value that is a word makes the feature namespace^feature=word.
class VwParser : public LineParser {
 public:
  using LineParser::LineParser;

 private:
  static constexpr uint64_t kSeed = 0x2545f4914f6cdd1d;
  static constexpr uint32_t kUnnamed = 1U << 31;  // marks a token's piece as its position among unnamed features

  struct Problem {
    std::string_view text;
    std::string message;
  };

  /// The state of one namespace while its features are read.
  struct Space {
    uint64_t seed;
    float scale = 1;
    uint32_t unnamed = 0;
  };

  /// Takes the number from each pair that has a second colon, which makes it unusual.
  void begin_tile() override {
    spaces_.clear();
    numbered_.begin();
    const uint32_t* pairs = pairs_.data();
    float* values = values_.data();
    for (size_t i = 0, count = values_.size(); i < count; ++i)
      values[i] = pairs[i] + 1 == pairs[i + 1] ? NAN : values[i];
  }

  void parse_line(uint32_t first, uint32_t end) override {
    uint32_t bar = first;
    while (bar < end && delimiter_after(bar) != '|') ++bar;
    std::string_view label = piece(first);
    std::string_view tag;
    float importance = 1;
    float base = 0;
    const bool is_label_alone = bar == first + 1 && bar < end && delimiter_after(first) == ' ' && piece(bar).empty() &&
                                !label.empty() && label[0] != '\'' && std::ranges::count(label, ',') == 0;
    if (!is_label_alone &&
        !read_prefix({label.data(), piece(std::min(bar, end - 1)).end()}, bar < end, label, tag, importance, base))
      return;
    uint32_t* slots = begin_record(label, end - bar);
    if (slots == nullptr) return;
    block_->words[block_->starts.back() + Layout::kWeight] = std::bit_cast<uint32_t>(importance);
    block_->words[block_->starts.back() + Layout::kOffset] = std::bit_cast<uint32_t>(base);

    while (pairs_[next_pair_] <= bar) ++next_pair_;
    std::optional<Values> entries = read_numbered_pairs(bar + 1, trimmed_end(bar, end), slots);
    if (!entries) entries = read_any_features(bar + 1, end, slots);
    if (!entries) return;
    end_record(label, *entries);
    if (!reads_labels()) block_->tags.emplace_back(tag);
  }

  /// For a line of one namespace with nothing but pairs whose names are whole numbers, as converted LIBSVM has.
  std::optional<Values> read_numbered_pairs(uint32_t space, uint32_t end, uint32_t* slots) {
    // Which tokens are sampled must not depend on what this thread has seen before.
    if (setup_.samples() || layout_.namespaces > 0 || end < space + 3 || (end - space) % 2 == 0) return std::nullopt;
    const size_t count = (end - space) / 2;
    const uint32_t* pairs = pairs_.data() + next_pair_;
    if (next_pair_ + count >= pairs_.size() || pairs[0] != space + 1 || pairs[count - 1] != end - 2)
      return std::nullopt;
    // No two of them are neighbours unless a value is NaN, so they are every second piece.
    const float* values = values_.data() + next_pair_;
    uint32_t faults = 0;
    for (size_t i = 0; i < count; ++i) faults |= std::isnan(values[i]) ? 1 : 0;
    const std::string_view text(piece(space).data(), piece(end - 1).end());
    if (faults != 0 || text.find('|') != std::string_view::npos) return std::nullopt;

    const uint64_t seed = token_key(piece(space), kSeed);
    const auto first_word = static_cast<uint32_t>(slots - block_->words.data());
    const size_t first_token = tokens_;
    const bool has_numbers =
        numbered_.find(seed, {text_, cuts_.cuts.data(), pairs, count}, slots, first_word, [&](size_t i) {
          keys_[tokens_] = token_key(piece(pairs[i]), seed);
          token_words_[tokens_] = first_word + static_cast<uint32_t>(i);
          token_pieces_[tokens_++] = pairs[i];
        });
    if (!has_numbers) return std::nullopt;
    spaces_.emplace_back(first_token, space);
    next_pair_ += count;
    return Values(values, count);
  }

  void end_tile() override { numbered_.learn(block_->words); }

  std::optional<Values> read_any_features(uint32_t at, uint32_t end, const uint32_t* slots) {
    first_token_ = tokens_;
    const size_t first_space = spaces_.size();
    while (at < end && !problem_) at = read_namespace(at, end);
    if (problem_) {
      tokens_ = first_token_;
      while (!spaces_.empty() && spaces_.back().first >= tokens_) spaces_.pop_back();
      abandon_record(problem_->text, std::move(problem_->message));
      problem_.reset();
      return std::nullopt;
    }
    std::iota(&token_words_[first_token_], &token_words_[tokens_], static_cast<uint32_t>(slots - block_->words.data()));
    if (layout_.namespaces > 0) mark_namespaces(first_space);
    return Values(entry_values_).first(tokens_ - first_token_);
  }

  /// Notes where the features of each of the schema's namespaces lie among the line's.
  void mark_namespaces(size_t first_space) {
    const std::vector<std::string>& names = setup_.schema.namespaces;
    uint32_t* marks = block_->words.data() + block_->starts.back() + layout_.first_namespace();
    std::fill_n(marks, 2 * names.size(), 0);
    size_t next = 0;
    for (size_t i = first_space; i < spaces_.size(); ++i) {
      const std::string_view name = piece(spaces_[i].second);
      // Lines mostly have their namespaces in one order.
      const bool is_next = next < names.size() && names[next] == name;
      const size_t index = is_next ? next : static_cast<size_t>(std::ranges::find(names, name) - names.begin());
      if (index == names.size()) continue;
      next = index + 1;
      const auto first = static_cast<uint32_t>(spaces_[i].first - first_token_);
      const auto count =
          static_cast<uint32_t>((i + 1 < spaces_.size() ? spaces_[i + 1].first : tokens_) - spaces_[i].first);
      uint32_t* mark = marks + 2 * index;
      if (mark[1] == 0) mark[0] = first;
      if (const uint32_t end = mark[0] + mark[1]; end < first) move_up(first, count, end, marks);
      mark[1] += count;
    }
  }

  /// A namespace has come a second time. Moves its `count` entries from `from` to `to`, where its earlier ones end.
  void move_up(uint32_t from, uint32_t count, uint32_t to, uint32_t* marks) {
    std::rotate(&entry_values_[to], &entry_values_[from], &entry_values_[from + count]);
    const auto first_word = static_cast<uint32_t>(block_->starts.back() + layout_.fixed_words() + 1);
    for (uint32_t& word : std::span(token_words_).subspan(first_token_, from + count)) {
      if (word >= first_word + to) word = word >= first_word + from ? word - (from - to) : word + count;
    }
    for (size_t i = 0; i < layout_.namespaces; ++i)
      marks[2 * i] += marks[2 * i] >= to && marks[2 * i + 1] > 0 ? count : 0;
  }

  /// Returns whether the line is a row.
  bool read_prefix(std::string_view text, bool has_bar, std::string_view& label, std::string_view& tag,
                   float& importance, float& base) {
    if (!has_bar) {
      if (!trim(text).empty()) reject_at(text, "the line has no | before its features. Correct it");
      return false;
    }
    const VwPrefix prefix = read_vw_prefix(text);
    std::tie(label, tag) = std::pair(prefix.label, prefix.tag);
    const bool is_plain = prefix.surplus.empty() && label.find_first_of(":,") == std::string_view::npos &&
                          read_if_given(prefix.importance, importance) && importance >= 0 &&
                          read_if_given(prefix.base, base);
    if (!is_plain) {
      reject_at(text, fmt::format("{} is not a plain label: one label, then at most an importance of 0 or more, a base "
                                  "and a 'tag. Correct it",
                                  in_quotes(trim(text))));
    }
    return is_plain;
  }

  static bool read_if_given(std::string_view text, float& number) {
    if (text.empty()) return true;
    number = to_stored(to_number(text).value_or(NAN), 0).value_or(NAN);
    return !std::isnan(number);
  }

  /// Starts at the piece after a bar, and returns the piece after the next bar.
  uint32_t read_namespace(uint32_t at, uint32_t end) {
    spaces_.emplace_back(tokens_, at);
    Space space{token_key(piece(at), kSeed)};
    if (delimiter_after(at) == ':') {
      space.scale = values_[next_pair_++];
      if (std::isnan(space.scale) || delimiter_after(++at) == ':') {
        return give_up(piece(spaces_.back().second), "the scale of this namespace is not a number. Correct it");
      }
    }
    while (delimiter_after(at) != '|' && at + 1 < end) {
      at = read_usual_features(at + 1, end, space);
      if (is_done_) return at;
      at = read_unusual_feature(at, space);
      if (problem_) return end;
      while (pairs_[next_pair_] <= at) ++next_pair_;
    }
    return at + 1;
  }

  /// Reads features that are a name, or a name and a number. Stops at any other, or is done with the namespace.
  uint32_t read_usual_features(uint32_t at, uint32_t end, const Space space) {
    // Copies, which the compiler can keep in registers across the stores.
    const char* text = text_;
    const uint64_t seed = space.seed;
    const int32_t* cuts = cuts_.cuts.data();
    uint64_t* key = keys_.data() + tokens_;
    uint32_t* pieces = token_pieces_.data() + tokens_;
    float* values = entry_values_.data() + (tokens_ - first_token_);
    const auto add = [&](uint32_t piece, float value) {
      *key++ = token_key({text + cuts[piece] + 1, text + cuts[piece + 1]}, seed);
      *pieces++ = piece;
      *values++ = value;
    };
    const uint32_t* pair = pairs_.data() + next_pair_;
    const float* number = values_.data() + next_pair_;
    is_done_ = true;
    for (char delimiter = ' '; delimiter != '|' && at < end; delimiter = text[cuts[at]]) {
      if (at != *pair) {
        if (cuts[at] + 1 != cuts[at + 1]) add(at, space.scale);
        ++at;
        continue;
      }
      const float value = *number * space.scale;
      if (!(std::abs(value) <= kLargestNumber) || cuts[at] + 1 == cuts[at + 1]) [[unlikely]] {
        is_done_ = false;
        break;
      }
      add(at, value);
      at += 2;
      ++pair;
      ++number;
    }
    tokens_ = static_cast<size_t>(key - keys_.data());
    next_pair_ = static_cast<size_t>(pair - pairs_.data());
    return at;
  }

  /// The value of a pair, which starts at piece `at`: it runs to the next white space, and may come after some.
  std::string_view long_value(uint32_t& at) const {
    while (piece(at).empty() && (delimiter_after(at) == ' ' || delimiter_after(at) == '\t')) ++at;
    const char* start = piece(at).data();
    while (delimiter_after(at) == ':') ++at;
    return {start, piece(at).end()};
  }

  /// A pair with no name, or with a word for a value. Returns its last piece.
  uint32_t read_unusual_feature(uint32_t at, Space& space) {
    const std::string_view name = piece(at);
    token_pieces_[tokens_] = at++;
    const std::string_view text = long_value(at);
    float value = 1;  // VW leaves the namespace's scale out for a word
    if (const std::optional<double> number = text.empty() ? 1 : to_number(text)) {
      value = to_stored(*number * static_cast<double>(space.scale), 0).value_or(NAN);
      if (std::isnan(value)) return give_up(text, not_a_number(text, ""));
      if (name.empty()) token_pieces_[tokens_] = kUnnamed | space.unnamed;
      name_ = name.empty() ? std::to_string(space.unnamed++) : name;
    } else if (text.find_first_of("0123456789+-.") == 0 || lower_case(text) == "nan" || is_infinity(text)) {
      return give_up(text, not_a_number(text, "Correct it, or write name=value for a category"));
    } else {
      ((name_ = name) += '=') += text;
    }
    keys_[tokens_] = token_key_of_copy(name_, space.seed);
    entry_values_[tokens_++ - first_token_] = value;
    return at;
  }

  uint32_t give_up(std::string_view text, std::string message) {
    problem_ = {text, std::move(message)};
    return UINT32_MAX;
  }

  std::string_view spell(size_t token) override {
    uint32_t at = token_pieces_[token];
    const std::string_view space =
        piece(std::prev(std::ranges::upper_bound(spaces_, token, {}, &SpaceStart::first))->second);
    if (space.empty() && (at & kUnnamed) == 0 && (delimiter_after(at) != ':' || is_digit(*piece(at + 1).data())))
      return piece(at);
    name_ = space;
    if (!name_.empty()) name_ += '^';
    if ((at & kUnnamed) != 0) return name_ += std::to_string(at ^ kUnnamed);
    name_ += piece(at);
    if (delimiter_after(at) != ':') return name_;
    const std::string_view text = long_value(++at);
    if (!text.empty() && !is_digit(text[0]) && !to_number(text)) (name_ += '=') += text;
    return name_;
  }

  using SpaceStart = std::pair<size_t, uint32_t>;  // a namespace's first token, and the piece that names it
  std::vector<SpaceStart> spaces_;
  size_t first_token_ = 0;  // of the line
  NumberedSlots numbered_;
  bool is_done_ = false;
  std::optional<Problem> problem_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Parser> make_vw_parser(const ParseSetup& setup) { return std::make_unique<VwParser>(setup); }

VwPrefix read_vw_prefix(std::string_view text) {
  VwPrefix prefix;
  const std::array parts = {&prefix.label, &prefix.importance, &prefix.base, &prefix.surplus};
  size_t count = 0;
  for (size_t start = 0; start < text.size(); ++start) {
    if (is_blank(text[start])) continue;
    size_t end = start;
    while (end < text.size() && !is_blank(text[end])) ++end;
    const std::string_view word = text.substr(start, end - start);
    if (end == text.size() || (word[0] == '\'' && trim(text.substr(end)).empty())) {
      prefix.tag = word.substr(word[0] == '\'' ? 1 : 0);
    } else {
      *parts[std::min(count++, parts.size() - 1)] = word;
    }
    start = end;
  }
  return prefix;
}

}  // namespace schuss
