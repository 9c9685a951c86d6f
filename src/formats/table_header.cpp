#include "formats/table_header.h"

#include <algorithm>

#include "base/text.h"
#include "formats/cells.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

size_t expected_names_in(const SampleRecord& record, const ExpectedNames& names) {
  constexpr size_t kLongestName = 1024;
  size_t count = 0;
  for (size_t column = 0; column < record.cells.size(); ++column)
    count += record[column].size() <= kLongestName && names.contains(folded_name(record[column])) ? 1 : 0;
  return count;
}

/// The records below are as wide as it is and do not repeat it, and those above are not more of them.
bool can_head_table(SampleRecords records, size_t index, const ExpectedNames& names) {
  const SampleRecord& header = records[index];
  if (index + 1 == records.size()) return index == 0 || header.follows_blank;
  const SampleRecord& below = records[index + 1];
  if (below.cells.size() < header.filled() || 2 * header.filled() < below.filled()) return false;
  if (std::ranges::any_of(records.subspan(index + 1), [&](const SampleRecord& record) {
        return expected_names_in(record, names) >= expected_names_in(header, names);
      })) {
    return false;
  }
  if (index == 0 || header.follows_blank) return true;
  const SampleRecord& above = records[index - 1];
  if (above.cells.size() != below.cells.size() || above.filled() < below.filled()) return true;
  for (size_t column = 0; column < below.cells.size(); ++column) {
    if (above.has_number(column) != below.has_number(column)) return true;
  }
  return above[0].ends_with(':');
}

/// The last comment may hold the names.
bool is_comment(SampleRecords records, size_t index, size_t width) {
  const SampleRecord& record = records[index];
  const bool is_cut_off = record[0] == "#" && record.cells.size() != width;  // by a space as the separator
  if (!is_cut_off && !record[0].starts_with("# ")) return false;
  const bool is_last = index + 1 == records.size() || !records[index + 1][0].starts_with('#');
  return !is_last || record.cells.size() != width + (is_cut_off ? 1 : 0) || record.has_numbers();
}

std::optional<int> year_in(std::string_view cell) {
  const std::optional<uint64_t> number = to_whole_number(cell);
  return number && *number >= 1800 && *number <= 2100 ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

/// The only numbers of the first record are years that follow one another, and the numbers under them are not.
bool is_row_of_years(SampleRecords records) {
  constexpr int kLongestStep = 10;
  const SampleRecords rows = records.subspan(1);
  std::vector<int> years;
  size_t years_below = 0;
  for (size_t column = 0; column < records.front().cells.size(); ++column) {
    if (!records.front().has_number(column)) continue;
    const std::optional<int> year = year_in(records.front()[column]);
    if (!year || (!years.empty() && (*year == years.back() || std::abs(*year - years.back()) > kLongestStep)))
      return false;
    years.push_back(*year);
    for (const SampleRecord& row : rows) years_below += year_in(row[column]) ? 1 : 0;
  }
  if (years.size() < 2 || rows.empty()) return false;
  return years.size() == 2 ? years_below == 0 : 2 * years_below < years.size() * rows.size();
}

/// R quotes them. Between commas nothing less will do, as a further cell may also come from a decimal comma.
bool start_with_row_names(SampleRecords rows, const SampleRecord& header, char separator) {
  const auto is_quoted = [](std::string_view cell) { return trim(cell).starts_with('"'); };
  const bool has_quoted_names = std::ranges::all_of(header.cells, is_quoted);
  std::unordered_set<std::string_view> seen;
  for (const SampleRecord& row : rows) {
    const bool is_name = (has_quoted_names && is_quoted(row.cells.front())) ||
                         (separator != ',' && row[0] == std::to_string(seen.size() + 1));
    if (row.cells.size() != header.cells.size() + 1 || !is_name || !seen.insert(row[0]).second) return false;
  }
  return std::ranges::any_of(rows, [&](const SampleRecord& row) { return !row[header.cells.size()].empty(); });
}

}  // namespace

size_t title_records(SampleRecords records, size_t width) {
  constexpr size_t kLongestTitle = 100;
  const size_t all_cells = width;
  // Without the empty columns that a spreadsheet adds.
  while (width > 1 && std::ranges::all_of(records, [&](const SampleRecord& row) { return row[width - 1].empty(); }))
    --width;
  for (size_t i = 0; i < std::min(records.size(), kLongestTitle); ++i) {
    const SampleRecord& record = records[i];
    if (is_comment(records, i, all_cells) || 2 * record.filled() <= width) continue;
    const bool has_numbers = record.has_numbers();
    if (record.cells.size() + 1 < width && !has_numbers) continue;
    const bool under_comments = i > 0 && records[i - 1][0].starts_with('#');
    const auto is_heading = [](const SampleRecord& line) { return line.filled() == 1 && !line.has_numbers(); };
    const bool under_headings = record.follows_blank && width > 2 && std::ranges::all_of(records.first(i), is_heading);
    return !has_numbers || under_comments || under_headings || is_row_of_years(records.subspan(i)) ? i : 0;
  }
  return 0;
}

std::optional<size_t> find_named_header(SampleRecords records, size_t likely, const ExpectedNames& names) {
  const auto count_if_enough = [&](const SampleRecord& record) -> size_t {
    const size_t filled = names.empty() ? 0 : record.filled();
    const size_t count = filled < 2 ? 0 : expected_names_in(record, names);
    return count >= std::min<size_t>(names.size(), 2) && 2 * count >= std::min(names.size(), filled) ? count : 0;
  };
  if (count_if_enough(records[likely]) > 0) return likely;
  constexpr size_t kMostTries = 4;
  for (size_t i = 0, tries = 0; i < records.size() && tries < kMostTries; ++i) {
    if (count_if_enough(records[i]) == 0) continue;
    if (can_head_table(records, i, names)) return i;
    ++tries;
  }
  return std::nullopt;
}

void align_header(std::span<SampleRecord> records, char separator) {
  if (records.size() < 2 || records.front().has_numbers()) return;
  std::vector<std::string_view>& names = records.front().cells;
  if (names.front() == "#" && names.size() == records[1].cells.size() + 1) {
    names.erase(names.begin());
  } else if (names.front().starts_with("# ") && !names.front().starts_with("# of ") && records[1].has_number(0)) {
    names.front().remove_prefix(2);
  } else if (names.size() > 1 && start_with_row_names(records.subspan(1), records.front(), separator)) {
    names.insert(names.begin(), "");
  }
}

void sniff_header(SampleRecords records, Source& source) {
  const SampleRecord& first = records.front();
  size_t words_over_numbers = 0;
  size_t numbers_over_numbers = 0;
  size_t repeated_below = 0;
  size_t own_positions = 0;
  size_t numbers = 0;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    size_t numbers_below = 0;
    size_t filled_below = 0;
    bool repeats = false;
    for (const SampleRecord& record : records.subspan(1, std::min<size_t>(records.size() - 1, 50))) {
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
  source.header_is_certain =
      is_numbered || is_row_of_years(records) ||
      (words_over_numbers > 0 && words_over_numbers >= std::max(numbers_over_numbers, repeated_below));
  source.has_header = source.header_is_certain || (numbers == 0 && repeated_below == 0) ||
                      (words_over_numbers > 0 && repeated_below == 0);
}

}  // namespace schuss
