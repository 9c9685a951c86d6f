#include "formats/table_rows.h"

#include <fmt/core.h>

#include "formats/cells.h"
#include "formats/table_remarks.h"
#include "formats/unicode.h"

namespace schuss {

namespace {

/// Without an early end, so that the compiler makes vectors of it.
bool has_two_quotes_together(std::string_view text) {
  uint8_t found = 0;
  for (size_t i = 1; i < text.size(); ++i) found |= static_cast<uint8_t>(((text[i - 1] ^ '"') | (text[i] ^ '"')) == 0);
  return found != 0;
}

}  // namespace

void TableRows::cut(const Chunk& chunk, const Binding& binding, const OnBadRow& on_bad_row) {
  text_ = chunk.bytes.data();
  doubts_quotes_ = chunk.source->doubts_quotes;
  separator_ = chunk.source->separator;
  kernels::cut_cells(chunk.text(), separator_, chunk.source->quote, cuts_);
  const bool has_quotes =
      (cuts_.padded || chunk.source->quote == 0) && chunk.text().find('"') != std::string_view::npos;
  cuts_.padded = cuts_.padded || has_quotes;
  has_doubled_quotes_ = has_quotes && has_two_quotes_together(chunk.text());
  is_ascii_ = chunk.is_ascii || schuss::is_ascii(chunk.text());
  const bool has_breaks_in_quotes = cuts_.line_breaks != cuts_.records();
  uint32_t* pick = scratch(picks_, cuts_.records());
  size_t line = chunk.is_first && binding.skips_header ? 1 : 0;
  if (line == 1 && cuts_.records() > 1 && is_rule(text_of(cuts_.line_starts[1], cuts_.line_starts[2]), separator_))
    ++line;
  for (; line < cuts_.records(); ++line) {
    const uint32_t first = cuts_.line_starts[line];
    const uint32_t end = cuts_.line_starts[line + 1];
    if ((end - first == binding.width && !has_breaks_in_quotes) || is_row(first, end, binding.width, on_bad_row))
      *pick++ = first;
  }
  picks_.resize(static_cast<size_t>(pick - picks_.data()));
  if (binding.skips_empty_rows) leave_out_empty_rows(binding.width);
  if (binding.header_fits_rows) reject_headers(*chunk.source, on_bad_row);
  if (!is_ascii_ && !is_utf8(chunk.text())) reject_other_encodings(binding.width, on_bad_row);
  if (cuts_.open_quote) {
    on_bad_row(text_ + cuts_.cuts.back() + 1, fmt::format("column {}", cuts_.cuts.size() - cuts_.line_starts.back()),
               "a quote opens here and never closes. Close it");
  }
}

void TableRows::leave_out_empty_rows(size_t width) {
  std::erase_if(picks_, [&](const uint32_t pick) {
    for (size_t column = 0; column < width; ++column) {
      if (!cells({&pick, 1}, column)[0].empty()) return false;
    }
    return true;
  });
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
    if (!kernels::Pieces::unwrap(raw_cell(cell)).empty()) filled = cell - first + 1;
  }
  const size_t cells = end - first;
  if (cells >= width && filled <= width) return true;
  const std::string_view line = text_of(first, end);
  const bool is_comment = line.starts_with("# ") || (line.starts_with('#') && cells == 1);
  if (filled == 0 || is_comment || is_rule(line, separator_)) return false;
  on_bad_row(
      raw_cell(first).data(), fmt::format("column {}", std::min(cells, width) + 1),
      fmt::format("the row has {} where {} {} expected. {}", counted(cells, "cell"), width, width == 1 ? "is" : "are",
                  cells > width ? "Put quotes round cells that hold the separator" : "Complete it"));
  return false;
}

}  // namespace schuss
