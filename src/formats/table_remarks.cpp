#include "formats/table_remarks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "formats/cells.h"
#include "formats/dates.h"
#include "formats/table_sample.h"
#include "formats/unicode.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

bool is_name_of_totals(std::string_view cell) {
  constexpr std::array<std::string_view, 22> kNames = {
      "total",  "totals", "grandtotal",  "subtotal",       "sum",   "average",      "mean",   "overall",
      "summe",  "gesamt", "gesamtsumme", "gesamtergebnis", "somme", "totalgénéral", "totale", "totalgeneral",
      "totaal", "totalt", "summa",       "suma",           "итого", "合計"};
  if (cell.empty() || cell.size() > 20 || is_digit(cell.back())) return false;
  return std::ranges::find(kNames, folded_name(cell.substr(0, cell.find(':')))) != kNames.end();
}

/// One of the last lines of a text, cut into cells.
struct LastLine : SampleRecord {
  LastLine(std::string_view text, size_t first, size_t end, const Source& source)
      : SampleRecord{first}, whole(text.substr(first, end - first)) {
    kernels::Cuts cuts;
    kernels::cut_cells(whole, source.separator, source.quote, cuts);
    for (uint32_t piece = 0; piece < cuts.line_starts.back(); ++piece)
      cells.push_back(kernels::Pieces{whole.data(), cuts.cuts.data(), &piece, 1}.raw(0));
    while (lead + 1 < cells.size() && (*this)[lead].empty()) ++lead;
  }

  bool is_blank() const { return (*this)[lead].empty(); }
  bool starts_with_value() const { return has_number(lead) || read_date((*this)[lead]); }

  std::string_view whole;
  size_t lead = 0;  ///< The first cell that is filled.
};

/// The numbers of one column in the rows above a line.
struct ColumnSum {
  double sum = 0;
  double largest = 0;
  size_t count = 0;
  size_t addends = 0;  // other than 0

  void add(double value) {
    sum += value;
    largest = std::max(largest, std::abs(value));
    ++count;
    addends += value != 0 ? 1 : 0;
  }
  bool has_sum(double value) const { return addends >= 2 && std::abs(value - sum) <= 1e-6 * std::abs(sum); }
  /// Rounded, perhaps, or with the sum of rows that are not here.
  bool is_summed_up_by(double value) const {
    const double mean = sum / static_cast<double>(count);
    const bool is_close = std::abs(value - sum) < 1e-3 * std::abs(sum) ||
                          (std::abs(value - mean) < 1e-3 * std::abs(mean) && largest > 1.01 * std::abs(mean));
    return has_sum(value) || (count >= 5 && (is_close || std::abs(value) > 2 * largest));
  }
};

/// A row of totals has such a name, which no row above has, and numbers that bear it out: exactly, if it has other
/// words. Without the name, only the exact sums of a whole table count.
bool is_totals(const LastLine& line, std::string_view above, bool is_first, const Source& source) {
  constexpr double kLeastUnnamedSum = 100;  // small ones also come by chance
  const bool is_named = is_name_of_totals(line[line.lead]);
  if (!is_named && (!is_first || (line.lead == 0 && line.starts_with_value()))) return false;
  std::vector<std::pair<uint32_t, double>> numbers;
  bool has_words = false;
  for (uint32_t column = 0; column < line.cells.size(); ++column) {
    const std::optional<double> value = read_number(line[column], source.point);
    has_words = has_words || (!value && column > line.lead && !is_missing_number(line[column]));
    if (value && (is_named || std::abs(*value) >= kLeastUnnamedSum)) numbers.emplace_back(column, *value);
  }
  if (numbers.empty()) return false;
  kernels::Cuts cuts;
  kernels::cut_cells(above, source.separator, source.quote, cuts);
  std::vector<uint32_t> rows;
  for (size_t row = is_first && source.has_header ? 1 : 0; row < cuts.records(); ++row) {
    if (cuts.line_starts[row + 1] - cuts.line_starts[row] >= line.cells.size()) rows.push_back(cuts.line_starts[row]);
  }
  const auto column_of = [&](size_t column) {
    return kernels::Pieces{above.data(), cuts.cuts.data() + column, rows.data(), rows.size(), true};
  };
  const size_t name = is_named ? line.lead : 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (column_of(name)[row] == line[name]) return false;
  }
  // Too few rows may be at hand to tell, and then only a name counts that is no likely level.
  if (!is_first && rows.size() < 5 && folded_name(line[line.lead]).find("total") != std::string::npos)
    return is_named && !has_words;
  return std::ranges::any_of(numbers, [&](const auto& number) {
    const auto [column, value] = number;
    ColumnSum total;
    for (size_t row = 0; row < rows.size() && (is_named || 2 * total.largest <= std::abs(value)); ++row) {
      if (const auto addend = read_number(column_of(column)[row], source.point)) total.add(*addend);
    }
    if (is_named) return has_words ? total.has_sum(value) : total.is_summed_up_by(value);
    return total.has_sum(value) && total.addends >= 5 && std::abs(value) >= 2 * total.largest;
  });
}

/// The end of each chunk is looked at, and this spares wide tables the cutting of a row.
bool is_plainly_row(std::string_view line, char separator) {
  constexpr size_t kLongLine = 1024;
  if (line.size() < kLongLine) return false;
  const std::string_view first = kernels::Pieces::unwrap(line.substr(0, line.find(separator)));
  const bool may_be_totals = first.empty() || is_name_of_totals(first);
  return !may_be_totals && (line.size() > 8 * kLongLine || first.find_first_of(" #") == std::string_view::npos);
}

/// It has too few cells for a row, or one sentence and empty cells. A row that is cut short looks the same.
bool may_be_note(const LastLine& line, size_t width) {
  const std::string_view first = line[0];
  if (line.cells.size() < width)
    return !line.starts_with_value() && (!line.has_numbers() || first.find_first_of(": ") != std::string_view::npos);
  const bool is_sentence = line.filled() == 1 && first.find(' ') != std::string_view::npos && !line.starts_with_value();
  return is_sentence || (first.ends_with(':') && line.filled() == 2);
}

}  // namespace

bool is_rule(std::string_view line, char separator) {
  line = trim(line);
  const auto is_stroke = [&](char c) {
    return c == separator || std::string_view("-=+|: ").find(c) != std::string_view::npos;
  };
  return (line.starts_with("```") && line.find(separator) == std::string_view::npos) ||
         (std::ranges::all_of(line, is_stroke) &&
          (line.find("---") != std::string_view::npos || line.find("===") != std::string_view::npos));
}

bool is_row_count(std::string_view line) {
  line = trim(line);
  if (line.size() > 60 || line.find(" row") == std::string_view::npos) return false;
  const bool is_enclosed = line.starts_with('(') || line.starts_with('[');
  line.remove_prefix(is_enclosed ? 1 : 0);
  const size_t digits = line.find(' ');
  if (!to_whole_number(line.substr(0, digits)) || !line.substr(digits).starts_with(" row")) return false;
  const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
  return is_enclosed ? line.ends_with(')') || line.ends_with(']')
                     : has(" selected") || has(" in set") || has(" affected");
}

// From the end upwards. A line that may be a note is one if a sure sign of the table's end stands above it.
size_t footer_start(std::string_view text, bool is_first, const Source& source) {
  constexpr size_t kLongestFooter = 40;
  const size_t width = source.first_record.size();
  size_t start = text.size();
  bool are_lone_cells = true;  // the lines between this one and `start`
  bool awaits_totals = false;  // one of them is a row, unless it stands under totals
  std::vector<std::string_view> names_below;
  for (size_t end = text.size(), lines = 0; end > 0 && lines < kLongestFooter; ++lines) {
    const size_t offset = kernels::whole_records(text.substr(0, end - 1), source.separator, 0);
    if (is_plainly_row(text.substr(offset, end - offset), source.separator)) break;
    const LastLine line(text, offset, end, source);
    const bool ends_quoted_cell = source.quote != 0 && std::ranges::count(line.whole, source.quote) % 2 != 0;
    if ((is_first && line.offset == 0) || ends_quoted_cell) break;
    if (is_name_of_totals(line[line.lead])) {
      if (std::ranges::count(names_below, line[line.lead]) > 0) break;  // it is a level
      names_below.push_back(line[line.lead]);
    }
    if (width <= 1) {  // any other line is a cell
      if (!trim(line.whole).empty() && !is_row_count(line.whole)) break;
      start = end = line.offset;
      continue;
    }
    const bool is_comment =
        line.cells.size() < width ? line[0].starts_with('#') : line[0].starts_with("# ") && line.filled() == 1;
    const bool is_sure = line.is_blank() || is_comment || is_rule(line.whole, source.separator) ||
                         is_row_count(line[line.lead]) || line[0] == "\x1a" ||  // the end of a file in DOS
                         is_totals(line, text.substr(0, line.offset), is_first, source);
    if (is_sure) {
      if (awaits_totals && !is_name_of_totals(line[line.lead])) break;
      start = line.offset;
      are_lone_cells = true;
      awaits_totals = false;
    } else if (is_name_of_totals(line[line.lead]) && line.cells.size() >= width) {
      are_lone_cells = false;
      awaits_totals = true;
    } else if (may_be_note(line, width)) {
      are_lone_cells = are_lone_cells && line.cells.size() == 1 && line[0].find(' ') != std::string_view::npos;
    } else {
      // Where rows start with a value, words alone are not the start of one.
      return are_lone_cells && line.lead == 0 && line.has_number(0) ? end : start;
    }
    end = line.offset;
  }
  return start;
}

}  // namespace schuss
