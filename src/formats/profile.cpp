#include "formats/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"
#include "formats/arrays/array_columns.h"
#include "formats/cell_parser.h"
#include "formats/cells.h"
#include "formats/json_lines.h"
#include "formats/libsvm_parser.h"
#include "formats/table_rows.h"
#include "formats/vw_parser.h"

namespace schuss {
namespace {

constexpr size_t kFirstWords = 2048;

template <class T>
void add_if_new(std::vector<T>& few, T value) {
  if (few.size() < ColumnProfile::kFew && std::ranges::find(few, value) == few.end()) few.push_back(value);
}

template <class T>
void fill_up(std::vector<T>& first, const std::vector<T>& more, size_t most) {
  first.insert(first.end(), more.begin(),
               more.begin() + static_cast<ptrdiff_t>(std::min(more.size(), most - first.size())));
}

/// A number with a unit, or groups of digits as in a date.
bool resembles_value(std::string_view cell) {
  constexpr size_t kLongest = 24;
  if (cell.starts_with('-')) cell.remove_prefix(1);
  if (cell.empty() || cell.size() > kLongest || !is_digit(cell.front())) return false;
  const size_t unit = cell.find_first_not_of("0123456789.,");
  const bool has_unit = unit != std::string_view::npos && std::ranges::none_of(cell.substr(unit), is_digit);
  return has_unit || std::ranges::count_if(cell, [](char c) { return c == ' ' || c == '-' || c == '/'; }) >= 2;
}

}  // namespace

void ColumnProfile::add(std::string_view cell, char point) {
  if (is_missing_number(cell)) return;
  if (const std::optional<double> value = read_number(cell, point)) {
    add_number(*value);
    if (numbers_ == 1 && !first_date_) first_date_ = read_date(cell);  // for --date
    return;
  }
  // These are numbers too, which the parser will refuse by name.
  const char other_point = point == '.' ? ',' : '.';
  if (is_infinity(cell) || (cell.find(other_point) != std::string_view::npos && read_number(cell, other_point))) return;
  ++words_;
  if (const std::optional<WrittenDate> date = read_date(cell)) {
    ++dates_;
    order_votes_.add(*date);
    if (!first_date_) first_date_ = date;
  } else if (is_missing_date(cell)) {
    ++missing_dates_;
  } else if (resembles_value(cell)) {
    if (unknown_values_++ == 0) unknown_value_ = cell;
  }
  spaces_ += static_cast<uint64_t>(std::ranges::count(cell, ' '));
  const uint64_t hash = hash_bytes(cell);
  if (first_words_.size() < kFirstWords) first_words_.push_back(hash);
  add_if_new(few_words_, hash);
}

void ColumnProfile::add_number(double value) {
  if (!std::isfinite(value)) return;
  ++numbers_;
  if (first_numbers_.size() < kFirstNumbers) first_numbers_.push_back(value);
  add_if_new(few_numbers_, value);
}

void ColumnProfile::add_typed_text(std::string_view cell) {
  if (cell.empty()) return;
  add(cell, '.');
  codes_ += std::ranges::all_of(cell, is_digit) ? 1 : 0;
  spells_missing_ = spells_missing_ || is_missing_number(cell);
}

void ColumnProfile::add_instant(double instant) {
  if (std::isnan(instant)) return;
  ++words_;
  ++dates_;
  if (!first_date_) first_date_ = {instant, instant};
}

void ColumnProfile::merge(const ColumnProfile& other) {
  codes_ += other.codes_;
  spells_missing_ = spells_missing_ || other.spells_missing_;
  are_categories_ = are_categories_ || other.are_categories_;
  dates_ += other.dates_;
  missing_dates_ += other.missing_dates_;
  if (unknown_values_ == 0) unknown_value_ = other.unknown_value_;
  unknown_values_ += other.unknown_values_;
  order_votes_.day_first += other.order_votes_.day_first;
  order_votes_.month_first += other.order_votes_.month_first;
  if (!first_date_) first_date_ = other.first_date_;
  numbers_ += other.numbers_;
  words_ += other.words_;
  spaces_ += other.spaces_;
  fill_up(first_numbers_, other.first_numbers_, kFirstNumbers);
  fill_up(first_words_, other.first_words_, kFirstWords);
  for (const double value : other.few_numbers_) add_if_new(few_numbers_, value);
  for (const uint64_t hash : other.few_words_) add_if_new(few_words_, hash);
}

bool ColumnProfile::is_numeric() const {
  const bool are_levels =
      few_numbers_.size() < kFew && few_words_.size() >= 3 && few_words_.size() >= few_numbers_.size();
  return 10 * words_ <= filled() && !are_levels;
}

Role ColumnProfile::role() const {
  if (are_categories_ || is_codes()) return Role::kCategory;
  if (is_numeric()) return Role::kNumber;
  if (dates_ > 0 && 10 * dates_ >= 9 * (filled() - missing_dates_)) return Role::kDate;
  const double words_a_cell = 1 + static_cast<double>(spaces_) / static_cast<double>(filled());
  if (words_a_cell < (words_ >= 20 ? 2.5 : 5)) return Role::kCategory;
  return 2 * distinct_words() > first_words_.size() ? Role::kText : Role::kCategory;
}

std::optional<std::string> ColumnProfile::doubt(const Column& column) const {
  const auto note = [&](fmt::format_string<std::string, std::string> text) {
    return fmt::format(text, in_quotes(column.name), in_quotes(unknown_value_));
  };
  const auto lies_within = [&](double low, double high) {
    return std::ranges::all_of(first_numbers_, [&](double value) { return value >= low && value <= high; });
  };
  if (is_codes())
    return note("{0} is stored as text, so its digits are read as categories. --numeric {0} reads them as numbers.");
  if (column.role == Role::kCategory && is_mostly_numbers())
    return note(
        "{0} has words among its numbers, so it is read as categories. --numeric {0} shows the words as errors.");
  if (column.role != Role::kDate && few_words_.size() == kFew && 2 * unknown_values_ > filled()) {
    return note(
        "{0} has cells such as {1}, which are read as words. Write numbers without a unit, and dates as 2020-01-31.");
  }
  // The years 1990 to 2039 as a spreadsheet counts their days, and as 20200131.
  if (column.role == Role::kNumber && few_numbers_.size() == kFew && first_date_ &&
      (lies_within(32874, 51135) || lies_within(19900101, 20391231))) {
    return note("{0} is read as numbers. If they stand for dates, pass --date {0}.");
  }
  return std::nullopt;
}

size_t ColumnProfile::distinct_words() const {
  std::vector<uint64_t> hashes = first_words_;
  std::ranges::sort(hashes);
  return hashes.size() - std::ranges::unique(hashes).size();
}

double ColumnProfile::origin() const {
  if (first_numbers_.empty()) return 0;
  std::vector<double> values = first_numbers_;
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  const double spread = values[values.size() - 1 - values.size() / 8] - values[values.size() / 8];
  // A constant start says nothing of the rest, unless the constant itself has more digits than a float.
  const bool is_narrow =
      spread > 0 ? std::abs(median) > 256 * spread : std::abs(median) > 0x1p24 && std::abs(median) < 0x1p63;
  return is_narrow ? median : 0;
}

double ColumnProfile::date_origin(std::optional<DateOrder> order) const {
  const double instant = first_date_ ? first_date_->instant(order) : NAN;
  return std::isfinite(instant) ? std::floor(instant / kSecondsInDay) : 0;
}

void Profile::add(const Schema& schema, const Chunk& chunk, size_t most_rows, bool all_labels) {
  if (chunk.source->packed) return;
  if (chunk.source->has_arrays) return profile_arrays(schema, chunk, most_rows, all_labels, columns_);
  if (schema.format != Format::kCsv) {
    std::string_view text = chunk.text();
    for (size_t row = 0; !text.empty() && (all_labels || row < most_rows); ++row) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(line.size() + 1);
      columns_[0].add(
          schema.format == Format::kVw ? read_vw_prefix(line.substr(0, line.find('|'))).label : libsvm_label(line),
          '.');
    }
    return;
  }
  if (chunk.source->is_json) {
    ColumnFinder finder;
    std::string spelling;
    size_t row = 0;
    for_each_json_row(chunk.text(), all_labels ? SIZE_MAX : most_rows, [&](Row cells) {
      for (size_t i = 0; i < cells.size(); ++i) {
        const uint32_t column = finder.find(schema, i, cells[i].name);
        if (column != kAbsent && (row < most_rows || schema.columns[column].role == Role::kLabel))
          columns_[column].add(text_in(cells[i], spelling), '.');
      }
      ++row;
    });
    return;
  }
  const Binding binding = bind(schema, *chunk.source, Purpose::kLearn);
  TableRows rows;
  rows.cut(chunk, binding, [](const char*, const std::string&, const std::string&) {});
  // Rows without a label are not learned from, and are often notes or a row of units.
  const uint32_t label = binding.positions[schema.with_role(Role::kLabel).front()];
  if (!all_labels) rows.picks().resize(std::min(rows.picks().size(), most_rows));
  std::erase_if(rows.picks(), [&](const uint32_t pick) { return is_missing(rows.cells({&pick, 1}, label)[0]); });
  for (size_t column = 0; column < columns_.size(); ++column) {
    const Role role = schema.columns[column].role;
    if (role == Role::kIgnored || role == Role::kWeight) continue;
    const kernels::Pieces cells = rows.cells(rows.picks(), binding.positions[column]);
    const size_t count = role == Role::kLabel && all_labels ? cells.count : std::min(cells.count, most_rows);
    for (size_t row = 0; row < count; ++row) columns_[column].add(cells[row], chunk.source->point);
  }
}

void Profile::merge(const Profile& other) {
  for (size_t column = 0; column < columns_.size(); ++column) columns_[column].merge(other.columns_[column]);
}

}  // namespace schuss
