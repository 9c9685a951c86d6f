#pragma once

#include <cstdint>
#include <string_view>

#include "formats/parser.h"
#include "kernels/pieces.h"
#include "kernels/text_scan.h"

namespace schuss {

/// What LIBSVM and VW's format share: one row a line, made of words and of name:value pairs.
/// The values of many lines are converted together, before the lines are read one by one.
class LineParser : public Parser {
 public:
  using Parser::Parser;

 protected:
  using Values = std::span<const float>;

  void parse_rows(Chunk& chunk) override;
  /// Called once the pairs of a tile are known.
  virtual void begin_tile() {}
  /// Called once its tokens have their slots.
  virtual void end_tile() {}
  virtual std::string_view spell(size_t token) = 0;
  /// The line has the pieces from `first` to before `end`.
  virtual void parse_line(uint32_t first, uint32_t end) = 0;

  std::string_view piece(uint32_t index) const {
    return {text_ + cuts_.cuts[index] + 1, static_cast<size_t>(cuts_.cuts[index + 1] - cuts_.cuts[index] - 1)};
  }
  char delimiter_after(uint32_t index) const { return text_[cuts_.cuts[index + 1]]; }
  /// Leaves out the blanks at the end of a line.
  uint32_t trimmed_end(uint32_t first, uint32_t end) const {
    while (end - first > 1 && piece(end - 1).empty() && is_blank(delimiter_after(end - 2))) --end;
    return end;
  }
  /// The names of the tile's pairs, or with `offset` 1 their values.
  kernels::Pieces pair_pieces(size_t offset) const {
    return {text_, cuts_.cuts.data() + offset, pairs_.data(), pairs_.size() - 1};
  }

  /// Starts a record with room for `most_entries`, unless the line is to be left out. Returns its first slot.
  uint32_t* begin_record(std::string_view label, size_t most_entries);
  /// Completes it with the value of each entry.
  void end_record(std::string_view label, Values values);
  /// Takes it back and reports the text as bad.
  void abandon_record(std::string_view text, std::string problem);
  void reject_at(std::string_view text, std::string problem);

  Buffer<uint32_t> pairs_;  ///< The pieces that a colon follows, then one that stands for no piece.
  Buffer<float> values_;    ///< For each pair. NaN where the value is not a number.
  size_t next_pair_ = 0;    ///< The first pair of the line. parse_line() may move it past those that it has read.
  Buffer<uint32_t> others_;
  Buffer<float> entry_values_;

  // The tile's tokens: their keys, the words that their slots go to, and the pieces that name them.
  Buffer<uint64_t> keys_;
  Buffer<uint32_t> token_words_;
  Buffer<uint32_t> token_pieces_;
  size_t tokens_ = 0;

  const char* text_ = nullptr;
  kernels::Cuts cuts_;

 private:
  void find_pairs(uint32_t first, uint32_t end);
  void convert_first_pieces(size_t line, size_t end);

  std::string_view first_piece_;
  float first_number_ = 0;  // NaN unless the line's first piece is a plain decimal
  Buffer<float> first_numbers_;
  double label_origin_ = setup_.schema.label().origin;
};

}  // namespace schuss
