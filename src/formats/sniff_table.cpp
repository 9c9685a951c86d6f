#include "formats/sniff_table.h"

#include <algorithm>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "data/schema.h"
#include "formats/cells.h"
#include "formats/table_header.h"
#include "formats/unicode.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

/// A model's columns, or else the label.
ExpectedNames expected_names(const Options& options, const Schema* known) {
  ExpectedNames names;
  if (options.no_header) return names;
  if (known == nullptr && options.label && !to_number(*options.label)) names.insert(folded_name(*options.label));
  for (size_t i = 0; known != nullptr && known->has_header && i < known->columns.size(); ++i) {
    if (known->columns[i].role != Role::kIgnored) names.insert(folded_name(known->columns[i].name));
  }
  names.erase("");
  return names;
}

/// What an option gives, or Excel's first line "sep=;".
std::optional<char> given_separator(std::string_view text, const Options& options) {
  if (options.separator)
    return *options.separator == "tab" || *options.separator == "\\t" ? '\t' : options.separator->front();
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  return line.size() == 5 && lower_case(line).starts_with("sep=") ? std::optional(line.back()) : std::nullopt;
}

TableSample best_sample(std::string_view text, bool is_whole, std::optional<char> given, const ExpectedNames& names) {
  std::optional<TableSample> best;
  const auto merit = [](const TableSample& sample) { return sample.regularity + (sample.is_named ? 0.5 : 0); };
  const auto consider = [&](char separator, char quote, double needed) {
    if (!given && text.find(separator) == std::string_view::npos) return;
    TableSample sample(text, is_whole, separator, quote, names);
    // A separator that is absent from the first records belongs to the text of some cell.
    const bool is_early = given || sample.is_named || (!sample.records.empty() && sample.records[0].cells.size() > 1);
    if (!is_early && sample.width == 2) sample.regularity *= 0.75;
    // A program that quotes would have quoted such a cell, so on a tie quotes are ordinary characters.
    if (quote != 0 && sample.has_bare_quotes) sample.regularity *= 0.999;
    const bool joins_tags = (separator == '|' || separator == ';') && !is_early &&
                            std::ranges::none_of(sample.records, &SampleRecord::has_numbers);
    if (joins_tags) return;
    if (given && !best) needed = -1;
    if (sample.regularity > needed && (!best || merit(sample) > merit(*best))) best = std::move(sample);
  };
  // On a tie the earlier wins, since commas also stand inside numbers. Spaces come last of all.
  for (const char separator : given ? std::string(1, *given) : "\t;|,") {
    consider(separator, '"', 0.3);
    if (separator == '\t' && text.find('"') != std::string_view::npos) consider(separator, 0, 0.3);
  }
  if (!best) consider(' ', '"', 0.999);
  return best ? std::move(*best) : TableSample(text, is_whole, ',', '"', names);
}

/// Cells padded to stand under each other, as Fortran and many old data sets have them, with tabs here and there.
bool may_be_aligned(const TableSample& sample, std::string_view text, std::optional<char> given) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (sample.separator == ' ' || (sample.width == 1 && !given)) return has("  ") || has("\n ") || has("\t");
  if (given || sample.separator != '\t' || sample.records.empty()) return false;
  const std::string_view first = sample.records.back()[0];
  const size_t gap = first.find("  ");
  return sample.regularity < 0.999 || (gap != std::string_view::npos && to_number(first.substr(0, gap)));
}

/// What the cells of a table show of its decimal mark.
struct MarkVotes {
  char usual_thousands;
  size_t point = 0;
  size_t comma = 0;
  std::string_view ambiguous;    ///< With the usual mark of thousands.
  bool has_other_comma = false;  ///< As ambiguous, where points are usual for thousands.

  void add(std::string_view cell) {
    if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) return;
    const bool with_point = read_number(cell, '.').has_value();
    const bool with_comma = read_number(cell, ',').has_value();
    point += with_point && !with_comma ? 1 : 0;
    comma += with_comma && !with_point ? 1 : 0;
    if (!with_point || !with_comma) return;
    if (cell.find(usual_thousands) != std::string_view::npos) ambiguous = cell;
    has_other_comma = has_other_comma || (usual_thousands == '.' && cell.find(',') != std::string_view::npos);
  }
};

/// `text` starts with the records, and goes on beyond them.
char decimal_mark(SampleRecords records, std::string_view text, const Source& source) {
  constexpr size_t kPlenty = 100;
  MarkVotes votes{source.separator == ';' ? '.' : ','};
  for (size_t i = 0; i < records.size() && (votes.point < kPlenty || votes.comma > 0); ++i) {
    for (size_t column = 0; column < records[i].cells.size(); ++column) votes.add(records[i][column]);
  }
  const bool may_have_commas = text.find(source.separator == ',' ? '"' : ',') != std::string_view::npos;
  if (votes.point + votes.comma == 0 && may_have_commas) {
    kernels::Cuts cuts;
    kernels::cut_cells(text, source.separator, source.quote, cuts);
    for (uint32_t piece = 0; piece < cuts.line_starts.back() && votes.point + votes.comma < kPlenty; ++piece)
      votes.add(kernels::Pieces{text.data(), cuts.cuts.data(), &piece, 1, true}[0]);
  }
  if (votes.point + votes.comma > 0) return votes.comma > votes.point ? ',' : '.';
  if (!votes.ambiguous.empty() && source.separator != ',') {
    fail(
        "{}: the mark in {} could be a decimal mark or separate thousands. Name the decimal mark: --decimal . or "
        "--decimal ,",
        printable(source.name), in_quotes(votes.ambiguous));
  }
  return votes.has_other_comma ? ',' : '.';
}

bool all_lines_end_in(std::string_view text, char separator) {
  return std::ranges::all_of(split(text, '\n'), [&](std::string_view line) {
    return trim(line).empty() || trim(line.substr(line.rfind(separator) + 1)).empty();
  });
}

/// A separator at the end of every line makes no column.
void keep_first_record(SampleRecords records, std::string_view text, Source& source) {
  const std::vector<std::string_view>& cells = records.front().cells;
  size_t width = cells.size();
  if (width > kMostColumns)
    fail("{} has more than {} columns, which is the limit", printable(source.name), with_commas(kMostColumns));
  const auto is_empty = [&](const SampleRecord& record) { return record[width - 1].empty(); };
  while (width > 1 && std::ranges::all_of(records, is_empty) &&
         (source.has_header || (width == cells.size() && all_lines_end_in(text, source.separator)))) {
    --width;
  }
  for (size_t column = 0; column < width; ++column) source.first_record.push_back(unquote(cells[column]));
  source.empty_last_cells = cells.size() - width;
}

}  // namespace

size_t sniff_table(std::string_view start, bool is_whole, const Options& options, const Schema* known, Source& source) {
  const ExpectedNames names = expected_names(options, known);
  const std::optional<char> given = given_separator(start, options);
  TableSample sample = best_sample(start, is_whole, given, names);
  std::string_view text = start;
  Buffer<char> squeezed;
  if (may_be_aligned(sample, start, given)) {
    squeezed.assign(start.begin(), start.end());
    squeeze_blanks(squeezed);
    TableSample aligned({squeezed.data(), squeezed.size()}, is_whole, ' ', '"', names);
    // Otherwise the gaps between tabs are empty cells.
    const auto has_no_gaps = [&](const SampleRecord& record) { return record.cells.size() <= aligned.width; };
    source.is_aligned = aligned.regularity == 1 &&
                        (sample.separator != '\t' ||
                         std::ranges::any_of(SampleRecords(sample.records).subspan(sample.title), has_no_gaps));
    if (source.is_aligned) {
      sample = std::move(aligned);
      text = {squeezed.data(), squeezed.size()};
    }
  }
  source.separator = sample.separator;
  source.quote = sample.quote;
  source.date_order = options.date_order;

  if (sample.records.empty()) return 0;

  const bool names_separator = given_separator(start, {}) && sample.records.size() > 1;
  const SampleRecords records =
      SampleRecords(sample.records).subspan(std::max<size_t>(options.no_header ? 0 : sample.title, names_separator));
  const std::string_view table = text.substr(records.front().offset);
  source.point = options.decimal ? options.decimal->front() : decimal_mark(records, table, source);
  if (options.header || options.no_header || (sample.is_named && sample.title > 0)) {
    source.has_header = !options.no_header;
    source.header_is_certain = true;
  } else {
    sniff_header(records, source);
  }
  keep_first_record(records, table, source);
  if (source.separator == '\t' && are_quotes_text(table, source, is_whole) == true) source.quote = 0;
  source.doubts_quotes = source.separator == '\t' && source.quote != 0 &&
                         std::ranges::count(start, '"') <= std::ranges::count(start, '\n') + 2;
  source.title_lines = static_cast<size_t>(std::ranges::count(text.substr(0, records.front().offset), '\n'));
  size_t title = 0;
  for (size_t line = 0; line < source.title_lines; ++line) title = start.find('\n', title) + 1;
  return title;
}

std::optional<bool> are_quotes_text(std::string_view lines, const Source& source, bool are_last) {
  if (lines.find('"') == std::string_view::npos) return std::nullopt;
  kernels::Cuts cuts;
  kernels::cut_cells(lines, source.separator, 0, cuts);
  bool has_stray_quote = false;
  for (size_t line = 0; line < cuts.records(); ++line) {
    const uint32_t first = cuts.line_starts[line];
    const size_t width = cuts.line_starts[line + 1] - first;
    for (uint32_t piece = first; piece < first + width; ++piece) {
      const std::string_view cell = trim(kernels::Pieces{lines.data(), cuts.cuts.data(), &piece, 1}.raw(0));
      const bool is_whole_row =
          width >= source.first_record.size() && width <= source.first_record.size() + source.empty_last_cells;
      if (!is_whole_row && !cell.empty()) return false;
      // The last cell of all may go on in lines that are still to come.
      const bool may_go_on = !are_last && piece + 1 == cuts.line_starts.back() && cell.starts_with('"');
      const bool is_wrapped = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
      has_stray_quote = has_stray_quote || (cell.find('"') != std::string_view::npos && !is_wrapped && !may_go_on);
    }
  }
  return has_stray_quote ? std::optional(true) : std::nullopt;
}

void squeeze_blanks(Buffer<char>& text) {
  size_t size = 0;
  bool after_gap = false;
  bool is_quoted = false;
  for (const char c : text) {
    const bool is_gap = !is_quoted && (c == ' ' || c == '\t' || c == '\r');
    const bool starts_line = size == 0 || text[size - 1] == '\n';
    if (c == '"') is_quoted = !is_quoted && (after_gap || starts_line || text[size - 1] == '"');
    if (after_gap && !is_gap && c != '\n' && !starts_line) text[size++] = ' ';
    if (!is_gap) text[size++] = c;
    after_gap = is_gap;
  }
  text.resize(size);
}

}  // namespace schuss
