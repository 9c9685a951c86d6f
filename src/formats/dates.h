#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schuss/options.h"

namespace schuss {

/// The instants (see data/calendar.h) that a cell can stand for. They differ only where numbers give day and month
/// before the year, and one of them is NaN if the calendar rules it out.
struct WrittenDate {
  double day_first;
  double month_first;
  bool is_dotted = false;  ///< As in 03.04.2020, which by custom has the day first.

  /// NaN if the order does not fit, or is needed and not known.
  double instant(std::optional<DateOrder> order) const;
  void serialize(auto& archive) { archive(day_first, month_first, is_dotted); }
};

/// A date, a time of day or both, in the spellings that docs/input.md lists. A time zone is passed over.
std::optional<WrittenDate> read_date(std::string_view cell);

/// Also "NaT" and MySQL's date of zeros.
bool is_missing_date(std::string_view cell);

/// What is wrong with a cell of a date column for which `instant(order)` gives nothing.
std::string not_a_date(std::string_view cell, std::string_view column, std::optional<DateOrder> order);

/// Counts the cells that only one order of day and month can explain.
struct DateOrderVotes {
  uint64_t day_first = 0;
  uint64_t month_first = 0;

  void add(const WrittenDate& date) {
    day_first += std::isnan(date.month_first) ? 1 : 0;
    month_first += std::isnan(date.day_first) ? 1 : 0;
  }
  std::optional<DateOrder> winner() const {
    if (day_first + month_first == 0) return std::nullopt;
    return day_first >= month_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
};

}  // namespace schuss
