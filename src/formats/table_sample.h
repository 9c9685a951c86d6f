#pragma once

// The first records of a table, as sniffing sees them.

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "kernels/pieces.h"

namespace schuss {

struct SampleRecord {
  size_t offset = 0;
  std::vector<std::string_view> cells;  ///< Raw.
  bool follows_blank = false;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? kernels::Pieces::unwrap(cells[column]) : "";
  }
  size_t filled() const;
  /// With either decimal mark.
  bool has_number(size_t column) const;
  bool has_numbers() const;
};

using SampleRecords = std::span<const SampleRecord>;

/// Names that the header should have, as folded_name() gives them.
using ExpectedNames = std::unordered_set<std::string>;

/// The first records that are not blank, under one guess at the separator and the quote.
struct TableSample {
  TableSample(std::string_view text, bool is_whole, char separator_guess, char quote_guess, const ExpectedNames& names);

  char separator = ',';
  char quote = '"';
  std::vector<SampleRecord> records;
  size_t title = 0;       ///< Records above the table.
  bool is_named = false;  ///< The record after those has the expected names.
  size_t width = 0;       ///< The most common number of cells.
  double regularity = 0;
  bool has_bare_quotes = false;  ///< Between tabs, in a cell that is not quoted.
};

}  // namespace schuss
