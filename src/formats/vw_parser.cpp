#include "formats/vw_parser.h"

#include <fmt/core.h>

#include <cmath>

#include "data/input_limits.h"
#include "formats/cells.h"
#include "formats/line_parser.h"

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
  static constexpr uint32_t kUnnamed = 1U << 31;  // marks a token's place as its position among unnamed features

  struct Problem {
    std::string_view text;
    std::string message;
  };

  /// The state of one namespace while its features are read.
  struct Space {
    uint32_t piece;
    uint64_t seed;
    float scale = 1;
    uint32_t unnamed = 0;
  };

  void parse_line(uint32_t first, uint32_t end) override {
    uint32_t bar = first;
    while (bar < end && delimiter_after(bar) != '|') ++bar;
    const std::string_view before_bar(piece(first).data(), piece(std::min(bar, end - 1)).end());
    if (bar == end) {
      if (!trim(before_bar).empty()) reject_at(before_bar, "the line has no | before its features. Correct it");
      return;
    }
    const VwPrefix prefix = read_vw_prefix(before_bar);
    const std::optional<float> importance = read_optional(prefix.importance, 1);
    const std::optional<float> base = read_optional(prefix.base, 0);
    if (!prefix.surplus.empty() || prefix.label.find_first_of(":,") != std::string_view::npos || !importance ||
        *importance < 0 || !base) {
      reject_at(before_bar,
                fmt::format("{} is not a plain label: one label, then at most an importance of 0 or more, a base and "
                            "a 'tag. Correct it",
                            in_quotes(trim(before_bar))));
      return;
    }
    const uint32_t* slots = begin_record(prefix.label, end - bar);
    if (slots == nullptr) return;
    block_->words[block_->starts.back() + Layout::kWeight] = std::bit_cast<uint32_t>(*importance);
    block_->words[block_->starts.back() + Layout::kOffset] = std::bit_cast<uint32_t>(*base);

    const size_t tokens_before = tokens_.size();
    tokens_.resize(tokens_before + end - bar);
    token_ = tokens_.data() + tokens_before;
    value_ = entry_values_.data();
    word_ = static_cast<uint32_t>(slots - block_->words.data());
    while (pairs_[next_pair_] <= bar) ++next_pair_;
    problem_.reset();
    for (uint32_t at = bar + 1; at < end && !problem_;) at = read_namespace(at, end);
    if (problem_) {
      tokens_.resize(tokens_before);
      abandon_record(problem_->text, std::move(problem_->message));
      return;
    }
    tokens_.resize(static_cast<size_t>(token_ - tokens_.data()));
    end_record(prefix.label, tokens_.size() - tokens_before);
    if (!reads_labels()) block_->tags.emplace_back(prefix.tag);
  }

  static std::optional<float> read_optional(std::string_view text, float otherwise) {
    if (text.empty()) return otherwise;
    const std::optional<double> value = to_number(text);
    return value ? to_stored(*value, 0) : std::nullopt;
  }

  /// Starts at the piece after a bar, and returns the piece after the next bar.
  uint32_t read_namespace(uint32_t at, uint32_t end) {
    Space space{at, token_key(piece(at), kSeed)};
    if (delimiter_after(at) == ':') {
      space.scale = values_[next_pair_++];
      if (std::isnan(space.scale) || delimiter_after(++at) == ':') {
        return give_up(piece(space.piece), "the scale of this namespace is not a number. Correct it");
      }
    }
    Token* token = token_;
    float* out = value_;
    size_t pair = next_pair_;
    uint32_t word = word_;
    for (char delimiter = delimiter_after(at++); delimiter != '|' && at < end; ++at) {
      const std::string_view name = piece(at);
      *token = {token_key(name, space.seed), word, 0, {at, space.piece}};
      delimiter = *name.end();
      float value = name.empty() ? 0 : space.scale;
      if (delimiter == ':') {
        value *= values_[pair++];
        delimiter = delimiter_after(++at);
        if (!(std::abs(value) <= kLargestNumber) || delimiter == ':' || name.empty()) [[unlikely]] {
          at = read_unusual_pair(at, space, *token, value);
          if (problem_) return end;
          delimiter = delimiter_after(at);
          while (pairs_[pair] <= at) ++pair;
        }
      }
      *out = value;
      const uint32_t kept = value != 0 ? 1 : 0;
      token += kept;
      out += kept;
      word += kept;
    }
    std::tie(token_, value_, next_pair_, word_) = std::tuple(token, out, pair, word);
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
  uint32_t read_unusual_pair(uint32_t at, Space& space, Token& token, float& value) {
    const std::string_view name = piece(at - 1);
    const std::string_view text = long_value(at);
    const std::optional<double> number = text.empty() ? 1 : to_number(text);
    if (number) {
      const std::optional<float> stored = to_stored(*number * static_cast<double>(space.scale), 0);
      if (!stored) return give_up(text, not_a_number(text, ""));
      value = *stored;
      if (name.empty()) {
        token.key = token_key_of_copy(std::to_string(space.unnamed), space.seed);
        token.place[0] = kUnnamed | space.unnamed++;
      }
      return at;
    }
    if (is_digit(text[0]) || text[0] == '-' || text[0] == '+' || text[0] == '.' || lower_case(text) == "nan" ||
        is_infinity(text)) {
      return give_up(text, not_a_number(text, "Correct it, or write name=value for a category"));
    }
    token.key = token_key_of_copy(fmt::format("{}={}", name, text), space.seed);
    value = 1;  // VW leaves the namespace's scale out here too
    return at;
  }

  uint32_t give_up(std::string_view text, std::string message) {
    problem_ = {text, std::move(message)};
    return UINT32_MAX;
  }

  std::string_view spell(const Token& token) {
    uint32_t at = token.place[0];
    name_ = piece(token.place[1]);
    if (!name_.empty()) name_ += '^';
    if ((at & kUnnamed) != 0) return name_ += std::to_string(at ^ kUnnamed);
    name_ += piece(at);
    if (delimiter_after(at) != ':') return name_;
    const std::string_view text = long_value(++at);
    if (!text.empty() && !is_digit(text[0]) && !to_number(text)) (name_ += '=') += text;
    return name_;
  }

  void end_tile() override {
    resolve(tokens_, [&](const Token& token) { return spell(token); });
    tokens_.clear();
  }

  Buffer<Token> tokens_;
  Token* token_ = nullptr;  // where the next feature goes: its token, its value and its slot
  float* value_ = nullptr;
  uint32_t word_ = 0;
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
