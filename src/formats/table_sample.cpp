#include "formats/table_sample.h"

#include <algorithm>
#include <map>

#include "formats/cells.h"
#include "formats/table_header.h"
#include "formats/table_remarks.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

std::vector<SampleRecord> first_records(std::string_view text, const kernels::Cuts& cuts, char separator) {
  constexpr size_t kMostRecords = 200;
  constexpr size_t kMostCells = 20'000;
  std::vector<SampleRecord> records;
  bool follows_blank = false;
  for (size_t line = 0; line < cuts.records() && records.size() < kMostRecords; ++line) {
    const uint32_t first = cuts.line_starts[line];
    const uint32_t end = cuts.line_starts[line + 1];
    if (first > kMostCells && records.size() >= 8) break;
    SampleRecord record{static_cast<size_t>(cuts.cuts[first] + 1), {}, follows_blank};
    record.cells.reserve(end - first);
    for (uint32_t piece = first; piece < end; ++piece)
      record.cells.push_back(kernels::Pieces{text.data(), cuts.cuts.data(), &piece, 1}.raw(0));
    const std::string_view whole = text.substr(record.offset, static_cast<size_t>(cuts.cuts[end]) - record.offset);
    follows_blank = is_rule(whole, separator) || is_row_count(whole) ||
                    std::ranges::all_of(record.cells, [](auto cell) { return kernels::Pieces::unwrap(cell).empty(); });
    if (!follows_blank) records.push_back(std::move(record));
  }
  return records;
}

/// The most common number of cells other than 1, and how many records have it.
std::pair<size_t, size_t> usual_width(SampleRecords records) {
  std::map<size_t, size_t> widths;
  for (const SampleRecord& record : records) ++widths[record.cells.size()];
  std::pair<size_t, size_t> usual;
  for (const auto& [cells, count] : widths) {
    if (count >= usual.second || usual.first == 1) usual = {cells, count};
  }
  return usual;
}

}  // namespace

size_t SampleRecord::filled() const {
  return static_cast<size_t>(
      std::ranges::count_if(cells, [](auto cell) { return !kernels::Pieces::unwrap(cell).empty(); }));
}

bool SampleRecord::has_number(size_t column) const {
  return read_number((*this)[column], '.') || read_number((*this)[column], ',');
}

bool SampleRecord::has_numbers() const {
  for (size_t column = 0; column < cells.size(); ++column) {
    if (has_number(column)) return true;
  }
  return false;
}

TableSample::TableSample(std::string_view text, bool is_whole, char separator_guess, char quote_guess,
                         const ExpectedNames& names)
    : separator(separator_guess), quote(quote_guess) {
  kernels::Cuts cuts;
  kernels::cut_cells(text, separator, quote, cuts);
  records = first_records(text, cuts, separator);
  if (records.empty()) return;
  title = title_records(records, usual_width(records).first);
  if (const std::optional<size_t> header = find_named_header(records, title, names)) {
    title = *header;
    is_named = true;
  }
  align_header(std::span(records).subspan(title), separator);

  // What only looks like a title may be rows that this separator does not suit.
  const bool is_sure_title = is_named || (title > 0 && records[title - 1][0].starts_with('#'));
  const SampleRecords rows = SampleRecords(records).subspan(is_sure_title ? title : 0);
  const auto has_runaway = [](const SampleRecord& row) { return std::ranges::any_of(row.cells, is_runaway_quote); };
  const auto broken = std::ranges::count_if(rows, has_runaway) + (cuts.open_quote && is_whole ? 1 : 0);
  size_t regular = 0;
  std::tie(width, regular) = usual_width(rows);
  if (width > 1) regularity = static_cast<double>(regular) / static_cast<double>(std::ssize(rows) + broken);
  const bool may_have_bare_quotes = separator == '\t' && text.find('"') != std::string_view::npos;
  for (uint32_t piece = 0; may_have_bare_quotes && piece < cuts.line_starts.back() && !has_bare_quotes; ++piece) {
    const size_t first_quote = trim(kernels::Pieces{text.data(), cuts.cuts.data(), &piece, 1}.raw(0)).find('"');
    has_bare_quotes = first_quote != 0 && first_quote != std::string_view::npos;
  }
}

}  // namespace schuss
