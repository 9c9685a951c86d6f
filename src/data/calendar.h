#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace schuss {

// An instant is a double: the seconds from 1970-01-01 00:00 to what the local clock showed. NaN is missing.

inline constexpr double kSecondsInDay = 86400;

/// The categories that a date adds to a record, in their order there. It also adds a number, its trend, in days.
inline constexpr std::array<std::string_view, 3> kDateParts = {"hour", "weekday", "month"};

inline constexpr std::array<std::string_view, 7> kWeekdayNames = {"monday", "tuesday",  "wednesday", "thursday",
                                                                  "friday", "saturday", "sunday"};
inline constexpr std::array<std::string_view, 12> kMonthNames = {"january",   "february", "march",    "april",
                                                                 "may",       "june",     "july",     "august",
                                                                 "september", "october",  "november", "december"};

/// The levels of all parts are numbered together: the hours, the weekdays, the months, and a missing one for each part.
inline constexpr size_t kDateLevels = 24 + 7 + 12 + kDateParts.size();

/// One level for each part. An instant beyond the years 1 to 9999 counts as the nearest within them.
std::array<uint8_t, kDateParts.size()> date_levels(double instant);
/// Such as "hour=13" or "weekday=Mon".
std::string date_level_name(size_t level);

/// The instant at which a day starts. NaN if the calendar has no such day.
double start_of_day(int year, unsigned month, unsigned day);

}  // namespace schuss
