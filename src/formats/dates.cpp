#include "formats/dates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/text.h"
#include "data/calendar.h"
#include "formats/cells.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

constexpr size_t kLongestDate = 80;

constexpr bool is_ascii_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

unsigned digits_value(std::string_view digits) {
  unsigned value = 0;
  for (const char digit : digits) value = 10 * value + static_cast<unsigned>(digit - '0');
  return value;
}

bool starts_name(std::string_view word, std::string_view lower_name) {
  return word.size() <= lower_name.size() && std::ranges::equal(word, lower_name.substr(0, word.size()), {}, to_lower);
}

bool is_word(std::string_view word, std::string_view lower) {
  return word.size() == lower.size() && starts_name(word, lower);
}

/// From 1, for a name or at least its first three letters. 0 for any other word.
unsigned number_of_name(std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return starts_name(word, name); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<unsigned>(found - names.begin()) + 1;
}

/// Seconds into the day, or NaN. 24:00 is the end of the day, and a leap second stays within its minute.
double time_of_day(unsigned hour, unsigned minute, unsigned second) {
  const unsigned seconds = 3600 * hour + 60 * minute + std::min(second, 59U);
  return minute < 60 && second <= 60 && seconds <= kSecondsInDay ? static_cast<double>(seconds) : NAN;
}

double compact_day(std::string_view digits) {
  return start_of_day(static_cast<int>(digits_value(digits.substr(0, 4))), digits_value(digits.substr(4, 2)),
                      digits_value(digits.substr(6, 2)));
}

double compact_time(std::string_view digits) {
  return time_of_day(digits_value(digits.substr(0, 2)), digits_value(digits.substr(2, 2)),
                     digits_value(digits.substr(4, 2)));
}

/// The spelling that programs write, without the scanner's branches. NaN for any other.
double read_iso(std::string_view cell) {
  constexpr std::string_view kPattern = "0000-00-00 00:00:00";
  if (cell.size() != 10 && cell.size() != kPattern.size()) return NAN;
  bool fits = true;
  for (size_t i = 0; i < cell.size(); ++i)
    fits &= kPattern[i] == '0' ? is_digit(cell[i]) : cell[i] == kPattern[i] || (i == 10 && cell[i] == 'T');
  if (!fits) return NAN;
  const auto at = [&](size_t first, size_t size) { return digits_value({cell.data() + first, size}); };
  const double day = start_of_day(static_cast<int>(at(0, 4)), at(5, 2), at(8, 2));
  return cell.size() == 10 ? day : day + time_of_day(at(11, 2), at(14, 2), at(17, 2));
}

/// 20200131, 20200131235959, a spreadsheet's count of days from 1927 on, or Unix time from 1973 on in seconds or in a
/// thousandth, millionth or billionth of one.
double read_bare_number(std::string_view cell, double number) {
  if (cell.size() == 8 && std::ranges::all_of(cell, is_digit)) return compact_day(cell);
  if (cell.size() == 14 && std::ranges::all_of(cell, is_digit)) return compact_day(cell) + compact_time(cell.substr(8));
  constexpr double kSerialOf1970 = 25569;
  if (number >= 1e4 && number < 1e5) return std::round((number - kSerialOf1970) * kSecondsInDay);
  if (number < 1e8 || number >= 1e20) return NAN;
  while (number >= 1e11) number /= 1000;
  return number;
}

/// Takes the time out of a cell wherever it stands, and reads the day from the numbers and the month that remain.
class DateScanner {
 public:
  explicit DateScanner(std::string_view cell) : rest_(cell) {}

  std::optional<WrittenDate> scan() {
    while (!rest_.empty()) {
      if (!(is_digit(rest_[0]) ? read_digits() : is_ascii_letter(rest_[0]) ? read_word() : read_mark())) return {};
    }
    WrittenDate date = month_ > 0 ? day_with_name() : day_in_numbers();
    date.day_first += time_.value_or(0);
    date.month_first += time_.value_or(0);
    return std::isnan(date.day_first) && std::isnan(date.month_first) ? std::nullopt : std::optional(date);
  }

 private:
  std::string_view take_while(bool (*belongs)(char)) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// One of `marks` and the digits after it, if there are any.
  std::string_view take_digits_after(std::string_view marks) {
    if (rest_.size() < 2 || marks.find(rest_[0]) == std::string_view::npos || !is_digit(rest_[1])) return {};
    rest_.remove_prefix(1);
    return take_while(is_digit);
  }

  bool read_digits() {
    const std::string_view digits = take_while(is_digit);
    const bool has_day = count_ + (month_ > 0 ? 1 : 0) == 3;
    if (digits.size() <= 2 && (rest_.starts_with(':') || (has_day && rest_.starts_with('.')))) return read_time(digits);
    if (count_ == 1 && numbers_[0].size() == 8 && digits.size() == 6 && !time_) {
      time_ = compact_time(digits);
      skip_zone();
      return true;
    }
    if (count_ == numbers_.size()) return false;
    numbers_[count_++] = digits;
    return true;
  }

  bool read_time(std::string_view hours) {
    const std::string_view mark = rest_.substr(0, 1);  // Oracle writes points
    const std::string_view minutes = take_digits_after(mark);
    const std::string_view seconds = take_digits_after(mark);
    if (time_ || minutes.size() != 2 || (!seconds.empty() && seconds.size() != 2)) return false;
    const std::string_view fraction = take_digits_after(".,").substr(0, 9);
    unsigned hour = digits_value(hours);
    const std::string_view after = rest_;
    take_while(is_blank);
    const std::string_view half = take_while([](char c) { return is_ascii_letter(c) || c == '.'; });
    if (const bool is_pm = is_word(half, "pm") || is_word(half, "p.m.");
        is_pm || is_word(half, "am") || is_word(half, "a.m.")) {
      if (hour > 12) return false;
      hour = hour % 12 + (is_pm ? 12 : 0);
    } else {
      rest_ = after;
    }
    time_ = time_of_day(hour, digits_value(minutes), digits_value(seconds));
    if (!fraction.empty()) *time_ += digits_value(fraction) / std::pow(10, fraction.size());
    // Without a day, 09:00-17:00 is a span and not a time in a zone.
    if (count_ > 0) skip_zone();
    return true;
  }

  /// Z, UTC, CEST, +02:00, GMT-0500, +0000 UTC, Europe/Paris, and what Java and JavaScript add in brackets.
  void skip_zone() {
    skip_zone_name();
    if (!take_digits_after("+-").empty()) take_digits_after(":");
    skip_zone_name();
    if ((rest_.starts_with('[') && rest_.ends_with(']')) || (rest_.starts_with('(') && rest_.ends_with(')')))
      rest_ = {};
  }

  void skip_zone_name() {
    take_while(is_blank);
    const std::string_view before = rest_;
    const std::string_view name = take_while([](char c) { return is_ascii_letter(c) || c == '/' || c == '_'; });
    const bool is_short_name = name.ends_with('T') && std::ranges::all_of(name, [](char c) { return c <= 'Z'; });
    const bool is_place = name.size() > 6 && name.find('/') != std::string_view::npos;
    if (name != "Z" && name != "UTC" && !is_short_name && !is_place) rest_ = before;
  }

  bool read_word() {
    const std::string_view word = take_while(is_ascii_letter);
    if (const unsigned month = number_of_name(word, kMonthNames); month > 0) return std::exchange(month_, month) == 0;
    const bool is_ordinal = is_word(word, "st") || is_word(word, "nd") || is_word(word, "rd") || is_word(word, "th");
    return (count_ > 0 && (is_ordinal || word == "T" || word == "at")) || number_of_name(word, kWeekdayNames) > 0;
  }

  bool read_mark() {
    if (count_ > 0 && count_ < 3 && (rest_[0] != ' ' || marks_[count_ - 1] == 0)) marks_[count_ - 1] = rest_[0];
    if (month_ > 0 && count_ == 0) mark_after_month_ = rest_[0];
    const bool is_mark = std::string_view(" -/.,:").find(rest_[0]) != std::string_view::npos;
    rest_.remove_prefix(1);
    return is_mark && (count_ > 0 || month_ > 0 || !rest_.empty());
  }

  /// Two digits are a year from 1969 to 2068, as in POSIX.
  static double day_of(std::string_view year, unsigned month, std::string_view day) {
    if ((year.size() != 2 && year.size() != 4) || day.size() > 2) return NAN;
    const auto number = static_cast<int>(digits_value(year));
    return start_of_day(year.size() == 4 ? number : number + (number < 69 ? 2000 : 1900), month, digits_value(day));
  }

  static WrittenDate certain(double instant) { return {instant, instant}; }

  WrittenDate day_with_name() const {
    const auto [first, second, third] = numbers_;
    if (count_ == 1 && first.size() == 4) return certain(day_of(first, month_, "1"));
    const bool is_excel_month = count_ == 1 && mark_after_month_ == '-' && !time_;  // Jan-20
    if (is_excel_month) return certain(day_of(first, month_, "1"));
    if (count_ != 2) return certain(NAN);
    return certain(first.size() == 4 ? day_of(first, month_, second) : day_of(second, month_, first));
  }

  WrittenDate day_in_numbers() const {
    const auto [first, second, third] = numbers_;
    const char mark = marks_[0];
    if (count_ == 0) return certain(time_ ? 0 : NAN);
    if (count_ == 1) return certain(first.size() == 8 && time_ ? compact_day(first) : NAN);
    if (count_ == 2) {
      const bool is_year_first = first.size() == 4;
      const std::string_view year = is_year_first ? first : second;
      const std::string_view month = is_year_first ? second : first;
      const bool is_month = year.size() == 4 && month.size() == 2 && (mark == '-' || mark == '/') && !time_ &&
                            (year.starts_with("19") || year.starts_with("20"));
      return certain(is_month ? day_of(year, digits_value(month), "1") : NAN);
    }
    if (mark != marks_[1] || (mark != '-' && mark != '/' && mark != '.') || second.size() > 2) return certain(NAN);
    if (first.size() == 4) return certain(day_of(first, digits_value(second), third));
    // 20-01-31 may well start with its year, and 1.2.10 is a version.
    const bool is_doubtful = third.size() == 2 && (mark == '-' || (mark == '.' && first.size() + second.size() < 4));
    if (is_doubtful || first.size() > 2) return certain(NAN);
    return {day_of(third, digits_value(second), first), day_of(third, digits_value(first), second), mark == '.'};
  }

  std::string_view rest_;
  std::array<std::string_view, 3> numbers_;
  std::array<char, 2> marks_{};  // after the first and the second number
  char mark_after_month_ = 0;
  size_t count_ = 0;
  unsigned month_ = 0;  // by its name
  std::optional<double> time_;
};

}  // namespace

double WrittenDate::instant(std::optional<DateOrder> order) const {
  if (order) return *order == DateOrder::kDayFirst ? day_first : month_first;
  if (std::isnan(day_first)) return month_first;
  return is_dotted || std::isnan(month_first) || day_first == month_first ? day_first : NAN;
}

std::optional<WrittenDate> read_date(std::string_view cell) {
  if (cell.size() < 4 || cell.size() > kLongestDate) return std::nullopt;
  double instant = read_iso(cell);
  if (std::isnan(instant)) {
    const std::optional<double> number = to_number(cell);
    if (!number) return has_other_spelling(cell) ? DateScanner(usual_spelling(cell)).scan() : DateScanner(cell).scan();
    instant = read_bare_number(cell, *number);
  }
  return std::isnan(instant) ? std::nullopt : std::optional(WrittenDate{instant, instant});
}

bool is_missing_date(std::string_view cell) {
  return is_missing_number(cell) || cell == "NaT" || cell.starts_with("0000-00-00");
}

std::string not_a_date(std::string_view cell, std::string_view column, std::optional<DateOrder> order) {
  if (!read_date(cell))
    return fmt::format("{} is not a date. Correct it, or pass {}", in_quotes(cell),
                       typed_option("categorical", column));
  if (!order) {
    return fmt::format(
        "{} could have the day or the month first, and the dates round it do not show which. Pass --date-order dmy or "
        "--date-order mdy",
        in_quotes(cell));
  }
  const bool is_day_first = *order == DateOrder::kDayFirst;
  return fmt::format("{} is no date with the {} first, as this column is read. Correct it, or pass --date-order {}",
                     in_quotes(cell), is_day_first ? "day" : "month", is_day_first ? "mdy" : "dmy");
}

}  // namespace schuss
