#include "formats/table_rows.h"

#include <fmt/core.h>

#include "formats/cells.h"
#include "formats/unicode.h"

namespace schuss {

void TableRows::cut(const Chunk& chunk, const Binding& binding, const OnBadRow& on_bad_row) {
  text_ = chunk.bytes.data();
  doubts_quotes_ = chunk.source->doubts_quotes;
  kernels::cut_cells(chunk.text(), chunk.source->separator, chunk.source->quote, cuts_);
  const bool has_breaks_in_quotes = cuts_.line_breaks != cuts_.records();
  uint32_t* pick = scratch(picks_, cuts_.records());
  for (size_t line = chunk.is_first && binding.skips_header ? 1 : 0; line < cuts_.records(); ++line) {
    const uint32_t first = cuts_.line_starts[line];
    const uint32_t end = cuts_.line_starts[line + 1];
    if ((end - first == binding.width && !has_breaks_in_quotes) || is_row(first, end, binding.width, on_bad_row))
      *pick++ = first;
  }
  picks_.resize(static_cast<size_t>(pick - picks_.data()));
  if (binding.header_fits_rows) reject_headers(*chunk.source, on_bad_row);
  if (!chunk.is_ascii && !is_utf8(chunk.text())) reject_other_encodings(binding.width, on_bad_row);
  if (cuts_.open_quote) {
    on_bad_row(text_ + cuts_.cuts.back() + 1, fmt::format("column {}", cuts_.cuts.size() - cuts_.line_starts.back()),
               "a quote opens here and never closes. Close it");
  }
}

void TableRows::reject_headers(const Source& source, const OnBadRow& on_bad_row) {
  std::erase_if(picks_, [&](const uint32_t pick) {
    for (size_t column = 0; column < source.first_record.size(); ++column) {
      if (cells({&pick, 1}, column)[0] != source.first_record[column]) return false;
    }
    on_bad_row(raw_cell(pick).data(), "column 1", "the header comes again. Name the files instead of joining them");
    return true;
  });
}

void TableRows::reject_other_encodings(size_t width, const OnBadRow& on_bad_row) {
  std::erase_if(picks_, [&](const uint32_t pick) {
    for (uint32_t column = 0; column < width; ++column) {
      if (is_utf8(raw_cell(pick + column))) continue;
      on_bad_row(
          raw_cell(pick + column).data(), fmt::format("column {}", column + 1),
          "the cell is not UTF-8, as which this file is read. Save all of it in one encoding, or pass --encoding");
      return true;
    }
    return false;
  });
}

bool TableRows::is_row(uint32_t first, uint32_t end, size_t width, const OnBadRow& on_bad_row) const {
  // Two stray quotes can pair up round whole rows.
  const auto holds_rows = [&](std::string_view cell) {
    return doubts_quotes_ && cell.find('\n') != std::string_view::npos &&
           static_cast<size_t>(std::ranges::count(cell, '\t')) + 1 >= width;
  };
  size_t filled = 0;
  for (uint32_t cell = first; cell < end; ++cell) {
    if (is_runaway_quote(raw_cell(cell)) || holds_rows(raw_cell(cell))) {
      on_bad_row(raw_cell(cell).data(), fmt::format("column {}", cell - first + 1),
                 "a quote opens here and runs on into the rows below. Close it");
      return false;
    }
    if (!trim(raw_cell(cell)).empty()) filled = cell - first + 1;
  }
  const size_t cells = end - first;
  if (cells >= width && filled <= width) return true;
  if (filled == 0) return false;
  on_bad_row(
      raw_cell(first).data(), fmt::format("column {}", std::min(cells, width) + 1),
      fmt::format("the row has {} where {} {} expected. {}", counted(cells, "cell"), width, width == 1 ? "is" : "are",
                  cells > width ? "Put quotes round cells that hold the separator" : "Complete it"));
  return false;
}

}  // namespace schuss
