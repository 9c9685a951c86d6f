#include "formats/libsvm_parser.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "base/random.h"
#include "formats/line_parser.h"
#include "kernels/decimals.h"

namespace schuss {
namespace {

/// [label] [qid:N] index:value ... [# comment]
class LibsvmParser : public LineParser {
 public:
  using LineParser::LineParser;

 private:
  void parse_rows(Chunk& chunk) override {
    const std::string_view text = chunk.text();
    for (size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at)) {
      std::memset(&chunk.bytes[at], ' ', text.find('\n', at) - at);
    }
    LineParser::parse_rows(chunk);
  }

  /// Gives each ordinary pair its slot, and every other pair 0.
  void begin_tile() override {
    const kernels::Pieces names = pair_pieces(0);
    uint32_t* slots = scratch(slots_, names.count);
    kernels::parse_indices(names, slots);
    const uint32_t limit = direct_indices_;
    const float* values = values_.data();
    for (size_t i = 0; i < names.count; ++i)
      slots[i] = (slots[i] < limit ? slots[i] + 1 : 0) & (std::isnan(values[i]) ? 0 : ~0U);
  }

  void parse_line(uint32_t first, uint32_t end) override {
    while (first < end && is_gap(first)) ++first;
    end = trimmed_end(first, end);
    if (first == end) return;
    const bool has_label = delimiter_after(first) != ':';
    const std::string_view label = has_label ? piece(first) : piece(first).substr(0, 0);
    if (label.find(',') != std::string_view::npos) {
      reject_at(label, fmt::format("{} is several labels, and schuss takes one a row. Keep one", in_quotes(label)));
      return;
    }
    first += has_label ? 1 : 0;
    uint32_t* slots = begin_record(label, (end - first + 1) / 2);
    if (slots == nullptr) return;
    std::optional<Values> entries = copy_ordinary_pairs(first, end, slots);
    if (!entries) entries = read_any_pairs(first, end, slots);
    if (!entries) return;
    uint32_t highest = block_->highest_direct_slot;
    for (size_t i = 0, count = setup_.learns() ? entries->size() : 0; i < count; ++i)
      highest = std::max(highest, slots[i]);
    block_->highest_direct_slot = highest;
    end_record(label, *entries);
  }

  bool is_gap(uint32_t index) const { return piece(index).empty() && is_blank(delimiter_after(index)); }

  /// For a line of nothing but ordinary pairs, one delimiter apart.
  std::optional<Values> copy_ordinary_pairs(uint32_t first, uint32_t end, uint32_t* slots) {
    const uint32_t count = (end - first) / 2;
    if ((end - first) % 2 != 0 || next_pair_ + count >= pairs_.size() || pairs_[next_pair_ + count] < end)
      return std::nullopt;
    const uint32_t* pairs = pairs_.data() + next_pair_;
    const uint32_t* known = slots_.data() + next_pair_;
    uint32_t faults = 0;
    for (uint32_t i = 0; i < count; ++i) faults |= (pairs[i] ^ (first + 2 * i)) | (known[i] == 0 ? 1 : 0);
    if (faults != 0) return std::nullopt;
    std::copy_n(known, count, slots);
    return Values(values_).subspan(std::exchange(next_pair_, next_pair_ + count), count);
  }

  std::optional<Values> read_any_pairs(uint32_t first, uint32_t end, uint32_t* slots) {
    const size_t tokens_before = tokens_;
    const auto abandon = [&](std::string_view text, std::string problem) {
      tokens_ = tokens_before;
      abandon_record(text, std::move(problem));
      return std::nullopt;
    };
    size_t entries = 0;
    for (uint32_t at = first; at < end; ++at) {
      if (is_gap(at)) continue;
      const std::string_view name = piece(at);
      if (delimiter_after(at) != ':' || !is_blank(delimiter_after(at + 1))) {
        return abandon(name, fmt::format("expected index:value at {}. Correct it", in_quotes(name)));
      }
      const std::string_view value = piece(++at);
      const size_t pair = next_pair_++;
      if (name == "qid") continue;
      const std::optional<uint64_t> index = to_whole_number(name);
      if (!index)
        return abandon(name, fmt::format("the index {} is not a whole number from 0. Correct it", in_quotes(name)));
      if (std::isnan(values_[pair])) return abandon(value, not_a_number(value, "Correct it"));
      if (*index >= Vocabulary::kDirectIndices) {
        keys_[tokens_] = mix(*index);
        token_words_[tokens_] = static_cast<uint32_t>(slots + entries - block_->words.data());
        token_pieces_[tokens_++] = at - 1;
      }
      slots[entries] = *index < direct_indices_ ? static_cast<uint32_t>(*index + 1) : 0;
      entry_values_[entries++] = values_[pair];
    }
    return Values(entry_values_).first(entries);
  }

  std::string_view spell(size_t token) override { return piece(token_pieces_[token]); }

  uint32_t direct_indices_ = setup_.learns() ? Vocabulary::kDirectIndices : setup_.vocabulary.direct_slots() - 1;
  Buffer<uint32_t> slots_;
};

}  // namespace

std::unique_ptr<Parser> make_libsvm_parser(const ParseSetup& setup) { return std::make_unique<LibsvmParser>(setup); }

std::string_view libsvm_label(std::string_view line) {
  line = trim(line);
  const size_t end = line.find_first_of(" \t#:");
  return end != std::string_view::npos && line[end] == ':' ? "" : line.substr(0, end);
}

}  // namespace schuss
