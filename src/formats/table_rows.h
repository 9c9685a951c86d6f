#pragma once

#include <functional>
#include <string>

#include "formats/binding.h"
#include "kernels/pieces.h"
#include "kernels/text_scan.h"

namespace schuss {

/// Cuts a chunk of a table into cells and finds the rows that have the right shape.
class TableRows {
 public:
  using OnBadRow = std::function<void(const char* position, std::string column, std::string problem)>;

  /// Leaves out the header, blank lines, comments and rules.
  void cut(const Chunk& chunk, const Binding& binding, const OnBadRow& on_bad_row);

  /// The first cell of each row.
  Buffer<uint32_t>& picks() { return picks_; }
  size_t lines() const { return cuts_.line_breaks; }
  /// The cells `offset` places after the picks.
  kernels::Pieces cells(std::span<const uint32_t> picks, size_t offset = 0) const {
    return {text_, cuts_.cuts.data() + offset, picks.data(), picks.size(), cuts_.padded};
  }
  std::string_view raw_cell(uint32_t pick) const { return cells({&pick, 1}).raw(0); }
  bool is_ascii() const { return is_ascii_; }
  /// Or an empty cell in quotes.
  bool has_doubled_quotes() const { return has_doubled_quotes_; }

 private:
  std::string_view text_of(uint32_t first, uint32_t end) const {
    return {text_ + cuts_.cuts[first] + 1, text_ + cuts_.cuts[end]};
  }
  bool is_row(uint32_t first, uint32_t end, size_t width, const OnBadRow& on_bad_row) const;
  void leave_out_empty_rows(size_t width);
  void reject_headers(const Source& source, const OnBadRow& on_bad_row);
  void reject_other_encodings(size_t width, const OnBadRow& on_bad_row);

  const char* text_ = nullptr;
  char separator_ = ',';
  bool doubts_quotes_ = false;
  bool is_ascii_ = false;
  bool has_doubled_quotes_ = false;
  kernels::Cuts cuts_;
  Buffer<uint32_t> picks_;
};

}  // namespace schuss
