#include "formats/line_parser.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "formats/cells.h"
#include "kernels/decimals.h"

namespace schuss {

void LineParser::parse_rows(Chunk& chunk) {
  constexpr uint32_t kTilePieces = 2048;
  text_ = chunk.bytes.data();
  kernels::cut_words(chunk.text(), cuts_);
  block_->lines = cuts_.line_breaks;
  const Buffer<uint32_t>& starts = cuts_.line_starts;
  for (size_t line = 0, end = 0; line < cuts_.records();) {
    while (end < cuts_.records() && starts[end] - starts[line] < kTilePieces) ++end;
    find_pairs(starts[line], starts[end]);
    convert_first_pieces(line, end);
    const size_t pieces = starts[end] - starts[line];
    scratch(keys_, pieces + 1);
    scratch(token_words_, pieces + 1);
    scratch(token_pieces_, pieces + 1);
    scratch(entry_values_, pieces + 1);
    tokens_ = next_pair_ = 0;
    begin_tile();
    for (const float number : first_numbers_) {
      while (pairs_[next_pair_] < starts[line]) ++next_pair_;
      first_piece_ = piece(starts[line]);
      first_number_ = number;
      parse_line(starts[line], starts[line + 1]);
      ++line;
    }
    resolve(
        0, std::span(keys_).first(tokens_), [words = token_words_.data()](size_t i) { return words[i]; },
        [&](size_t i) { return spell(i); });
    end_tile();
  }
}

/// They are the labels, in all but odd lines.
void LineParser::convert_first_pieces(size_t line, size_t end) {
  const kernels::Pieces pieces{text_, cuts_.cuts.data(), &cuts_.line_starts[line], end - line};
  scratch(first_numbers_, pieces.count);
  if (!reads_labels() || setup_.schema.label_is_class) {
    std::ranges::fill(first_numbers_, NAN);
    return;
  }
  const size_t others =
      kernels::parse_decimals(pieces, '.', label_origin_, first_numbers_.data(), scratch(others_, pieces.count));
  for (const uint32_t other : std::span(others_).first(others)) first_numbers_[other] = NAN;
}

void LineParser::find_pairs(uint32_t first, uint32_t end) {
  uint32_t* pair = scratch(pairs_, end - first + 1);
  const char* text = text_;
  const int32_t* cuts = cuts_.cuts.data();
  const auto has_colon = [=](uint32_t index) { return text[cuts[index + 1]] == ':'; };
  // Pairs come in runs, so these branches are foreseen. The last piece has no colon.
  for (uint32_t index = first; index < end; ++index) {
    if (!has_colon(index)) continue;
    *pair++ = index++;
    if (has_colon(index)) [[unlikely]] {
      *pair++ = index;
    }
  }
  *pair++ = UINT32_MAX;
  pairs_.resize(static_cast<size_t>(pair - pairs_.data()));

  const kernels::Pieces values = pair_pieces(1);
  const size_t others =
      kernels::parse_decimals(values, '.', 0, scratch(values_, values.count), scratch(others_, values.count));
  for (const uint32_t other : std::span(others_).first(others)) {
    const std::optional<double> value = to_number(values[other]);
    values_[other] = value ? to_stored(*value, 0).value_or(NAN) : NAN;
  }
}

uint32_t* LineParser::begin_record(std::string_view label, size_t most_entries) {
  const bool is_converted =
      label.data() == first_piece_.data() && label.size() == first_piece_.size() && !std::isnan(first_number_);
  float number = is_converted ? first_number_ : 0;
  if (reads_labels() && (label.empty() || !is_digit(label.back())) && is_missing(label)) {
    ++block_->unlabelled;
    return nullptr;
  }
  if (reads_labels() && !setup_.schema.label_is_class && !is_converted) {
    const std::optional<double> value = to_number(label);
    const std::optional<float> stored = value ? to_stored(*value, label_origin_) : std::nullopt;
    if (!stored) {
      reject_at(label, not_a_number(label, "Correct it, or pass --loss softmax if labels are classes"));
      return nullptr;
    }
    number = *stored;
  }
  const uint32_t start = block_->add_record(layout_.fixed_words() + 1 + 2 * most_entries);
  block_->words[start + label_word_] = std::bit_cast<uint32_t>(number);

  return block_->words.data() + start + layout_.fixed_words() + 1;
}

void LineParser::end_record(std::string_view label, Values values) {
  const size_t entries = values.size();
  const size_t count_word = block_->starts.back() + layout_.fixed_words();
  block_->words[count_word] = static_cast<uint32_t>(entries);
  if (entries > 0) std::memcpy(block_->words.data() + count_word + 1 + entries, values.data(), entries * sizeof(float));
  block_->words.resize(count_word + 1 + 2 * entries);
  if (reads_labels() && setup_.schema.label_is_class) set_class(block_->starts.size() - 1, label, label.data());
}

void LineParser::abandon_record(std::string_view text, std::string problem) {
  block_->words.resize(block_->starts.back());
  block_->starts.pop_back();
  reject_at(text, std::move(problem));
}

void LineParser::reject_at(std::string_view text, std::string problem) {
  reject(text.data(), fmt::format("column {}", text.data() - first_piece_.data() + 1), std::move(problem));
}

}  // namespace schuss
