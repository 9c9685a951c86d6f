#include "formats/sniff_table.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/cells.h"
#include "kernels/pieces.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

using kernels::Pieces;

struct Record {
  size_t offset = 0;
  std::vector<std::string_view> cells;  ///< Raw.

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? Pieces::unwrap(cells[column]) : "";
  }
  size_t filled() const {
    return static_cast<size_t>(std::ranges::count_if(cells, [](auto cell) { return !Pieces::unwrap(cell).empty(); }));
  }
  bool has_numbers() const {
    return std::ranges::any_of(cells, [](auto cell) {
      return read_number(Pieces::unwrap(cell), '.') || read_number(Pieces::unwrap(cell), ',');
    });
  }
};

using Records = std::span<const Record>;

/// The first records that are not blank, under one guess at the separator and the quote.
struct Reading {
  char separator = ',';
  char quote = '"';
  std::vector<Record> records;
  size_t width = 0;  ///< The most common number of cells.
  double regularity = 0;
  bool has_bare_quotes = false;  ///< Between tabs, in a cell that is not quoted.

  Reading(std::string_view text, bool is_whole, char separator_guess, char quote_guess)
      : separator(separator_guess), quote(quote_guess) {
    constexpr size_t kMostRecords = 200;
    constexpr size_t kMostCells = 20'000;
    kernels::Cuts cuts;
    kernels::cut_cells(text, separator, quote, cuts);
    std::map<size_t, size_t> widths;
    size_t broken = cuts.open_quote && is_whole ? 1 : 0;
    for (size_t line = 0; line < cuts.records() && records.size() < kMostRecords; ++line) {
      if (cuts.line_starts[line] > kMostCells && records.size() >= 8) break;
      Record record{static_cast<size_t>(cuts.cuts[cuts.line_starts[line]] + 1), {}};
      record.cells.reserve(cuts.line_starts[line + 1] - cuts.line_starts[line]);
      for (uint32_t piece = cuts.line_starts[line]; piece < cuts.line_starts[line + 1]; ++piece) {
        record.cells.push_back(Pieces{text.data(), cuts.cuts.data(), &piece, 1}.raw(0));
      }
      if (std::ranges::all_of(record.cells, [](auto cell) { return Pieces::unwrap(cell).empty(); })) continue;
      if (std::ranges::any_of(record.cells, is_runaway_quote)) ++broken;
      ++widths[record.cells.size()];
      records.push_back(std::move(record));
    }
    size_t regular = 0;
    for (const auto& [cells, count] : widths) {
      if (count >= regular || width == 1) std::tie(width, regular) = std::pair(cells, count);
    }
    if (width > 1) regularity = static_cast<double>(regular) / static_cast<double>(records.size() + broken);
    for (uint32_t piece = 0; separator == '\t' && piece < cuts.line_starts.back() && !has_bare_quotes; ++piece) {
      const size_t first_quote = trim(Pieces{text.data(), cuts.cuts.data(), &piece, 1}.raw(0)).find('"');
      has_bare_quotes = first_quote != 0 && first_quote != std::string_view::npos;
    }
  }
};

Reading best_reading(std::string_view text, bool is_whole, const Options& options) {
  // On a tie the earlier wins, since commas also stand inside numbers. Spaces come last of all.
  std::string separators = "\t;|,";
  if (options.separator)
    separators = *options.separator == "tab" || *options.separator == "\\t" ? "\t" : *options.separator;
  std::optional<Reading> best;
  const auto consider = [&](char separator, char quote, double needed) {
    if (!options.separator && text.find(separator) == std::string_view::npos) return;
    Reading reading(text, is_whole, separator, quote);
    // A separator that is absent from the first records belongs to the text of some cell.
    const bool in_first = !reading.records.empty() && reading.records.front().cells.size() > 1;
    if (!in_first && reading.width == 2 && !options.separator) reading.regularity *= 0.75;
    // A program that quotes would have quoted such a cell, so on a tie quotes are ordinary characters.
    if (quote != 0 && reading.has_bare_quotes) reading.regularity *= 0.999;
    const bool joins_tags = (separator == '|' || separator == ';') && !in_first && !text.starts_with("sep=") &&
                            std::ranges::none_of(reading.records, &Record::has_numbers);
    if (joins_tags && !options.separator) return;
    if (options.separator && !best) needed = -1;
    if (reading.regularity > needed && (!best || reading.regularity > best->regularity)) best = std::move(reading);
  };
  for (const char separator : separators) {
    consider(separator, '"', 0.3);
    if (separator == '\t') consider(separator, 0, 0.3);
  }
  if (!best) consider(' ', '"', 0.999);
  return best ? std::move(*best) : Reading(text, is_whole, ',', '"');
}

/// Numbers padded to stand under each other, as Fortran and many old data sets have them.
bool may_be_aligned(const Reading& reading, std::string_view text, const Options& options) {
  const bool lacks_separator = reading.separator == ' ' || (reading.width == 1 && !options.separator);
  return lacks_separator && text.find("  ") != std::string_view::npos && text.find('"') == std::string_view::npos;
}

/// A title is made of records that are emptier than the header under them.
size_t title_records(const Reading& reading) {
  constexpr size_t kLongestTitle = 20;
  size_t width = reading.width;  // without the empty columns that a spreadsheet adds
  while (width > 1 && std::ranges::all_of(reading.records, [&](const Record& row) { return row[width - 1].empty(); }))
    --width;
  for (size_t i = 0; i < std::min(reading.records.size(), kLongestTitle); ++i) {
    const Record& record = reading.records[i];
    const bool is_comment = record[0].starts_with("# ") && record.cells.size() != reading.width;
    if (is_comment || 2 * record.filled() <= width) continue;
    const bool has_numbers = record.has_numbers();
    if (record.cells.size() + 1 < width && !has_numbers) continue;
    const bool under_comments = i > 0 && reading.records[i - 1][0].starts_with('#');
    return has_numbers && !under_comments ? 0 : i;
  }
  return 0;
}

char decimal_mark(Records records, const Source& source) {
  size_t only_with_point = 0;
  size_t only_with_comma = 0;
  std::string_view ambiguous;
  for (const Record& record : records) {
    constexpr size_t kPlentyOfPoints = 100;
    if (only_with_point >= kPlentyOfPoints && only_with_comma == 0) break;
    for (size_t column = 0; column < record.cells.size(); ++column) {
      const std::string_view cell = record[column];
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const bool with_point = read_number(cell, '.').has_value();
      const bool with_comma = read_number(cell, ',').has_value();
      only_with_point += with_point && !with_comma ? 1 : 0;
      only_with_comma += with_comma && !with_point ? 1 : 0;
      const char usual_thousands = source.separator == ';' ? '.' : ',';
      if (with_point && with_comma && cell.find(usual_thousands) != std::string_view::npos) ambiguous = cell;
    }
  }
  if (only_with_point + only_with_comma > 0) return only_with_comma > only_with_point ? ',' : '.';
  if (!ambiguous.empty() && source.separator != ',') {
    fail(
        "{}: the mark in {} could be a decimal mark or separate thousands. Name the decimal mark: --decimal . or "
        "--decimal ,",
        printable(source.name), in_quotes(ambiguous));
  }
  // Where semicolons are usual, so are decimal commas; whole numbers alone show neither.
  const auto has_comma = [](const Record& record) {
    return std::ranges::any_of(record.cells, [](auto cell) {
      return cell.find(',') != std::string_view::npos && read_number(Pieces::unwrap(cell), ',');
    });
  };
  return source.separator == ';' && std::ranges::any_of(records, has_comma) ? ',' : '.';
}

bool all_lines_end_in(std::string_view text, char separator) {
  return std::ranges::all_of(split(text, '\n'), [&](std::string_view line) {
    return trim(line).empty() || trim(line.substr(line.rfind(separator) + 1)).empty();
  });
}

/// Compares the first record with those under it.
void sniff_header(Records records, Source& source) {
  const Record& first = records.front();
  size_t words_over_numbers = 0;
  size_t numbers_over_numbers = 0;
  size_t repeated_below = 0;
  size_t own_positions = 0;
  size_t numbers = 0;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    size_t numbers_below = 0;
    size_t filled_below = 0;
    bool repeats = false;
    for (const Record& record : records.subspan(1, std::min<size_t>(records.size() - 1, 50))) {
      numbers_below += read_number(record[column], source.point) ? 1 : 0;
      filled_below += is_missing_number(record[column]) ? 0 : 1;
      repeats = repeats || record[column] == first[column];
    }
    const bool is_number = read_number(first[column], source.point).has_value();
    numbers += is_number ? 1 : 0;
    repeated_below += repeats && !first[column].empty() ? 1 : 0;
    own_positions += first[column] == std::to_string(column) ? 1 : 0;
    if (numbers_below == 0 || 10 * numbers_below < 9 * filled_below) continue;
    numbers_over_numbers += is_number ? 1 : 0;
    words_over_numbers += !is_number && !is_missing_number(first[column]) ? 1 : 0;
  }
  const bool is_numbered = own_positions >= 3 && own_positions + 1 >= first.cells.size();  // as pandas names columns
  source.header_is_certain = is_numbered || (words_over_numbers > 0 && words_over_numbers >= numbers_over_numbers);
  source.has_header = source.header_is_certain || (numbers == 0 && repeated_below == 0) ||
                      (words_over_numbers > 0 && repeated_below == 0);
}

}  // namespace

size_t sniff_table(std::string_view start, bool is_whole, const Options& options, Source& source) {
  Reading reading = best_reading(start, is_whole, options);
  std::string_view text = start;
  Buffer<char> squeezed;
  if (may_be_aligned(reading, start, options)) {
    squeezed.assign(start.begin(), start.end());
    squeeze_blanks(squeezed);
    Reading aligned({squeezed.data(), squeezed.size()}, is_whole, ' ', 0);
    source.is_aligned = aligned.regularity == 1;
    if (source.is_aligned) {
      reading = std::move(aligned);
      text = {squeezed.data(), squeezed.size()};
    }
  }
  source.separator = reading.separator;
  source.quote = reading.quote;
  source.date_order = options.date_order;
  source.doubts_quotes = source.separator == '\t' && start.find('"') == std::string_view::npos;
  if (reading.records.empty()) return 0;

  const Records records = Records(reading.records).subspan(options.no_header ? 0 : title_records(reading));
  source.point = options.decimal ? options.decimal->front() : decimal_mark(records, source);
  if (options.header || options.no_header) {
    source.has_header = options.header;
    source.header_is_certain = true;
  } else {
    sniff_header(records, source);
  }

  size_t width = records.front().cells.size();
  if (width > kMostColumns)
    fail("{} has more than {} columns, which is the limit", printable(source.name), with_commas(kMostColumns));
  // A separator at the end of every line makes no column.
  const auto is_empty = [&](const Record& record) { return record[width - 1].empty(); };
  while (width > 1 && std::ranges::all_of(records, is_empty) &&
         (source.has_header || (width == records.front().cells.size() && all_lines_end_in(text, source.separator)))) {
    --width;
  }
  for (size_t column = 0; column < width; ++column)
    source.first_record.push_back(unquote(records.front().cells[column]));
  source.empty_last_cells = records.front().cells.size() - width;
  source.title_lines = static_cast<size_t>(std::ranges::count(text.substr(0, records.front().offset), '\n'));
  size_t title = 0;
  for (size_t line = 0; line < source.title_lines; ++line) title = start.find('\n', title) + 1;
  return title;
}

void squeeze_blanks(Buffer<char>& text) {
  size_t size = 0;
  bool after_gap = false;
  for (const char c : text) {
    const bool is_gap = c == ' ' || c == '\t' || c == '\r';
    if (after_gap && !is_gap && c != '\n' && size > 0 && text[size - 1] != '\n') text[size++] = ' ';
    if (!is_gap) text[size++] = c;
    after_gap = is_gap;
  }
  text.resize(size);
}

}  // namespace schuss
