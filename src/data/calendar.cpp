#include "data/calendar.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace schuss {
namespace {

constexpr uint8_t kFirstWeekday = 24;
constexpr uint8_t kFirstMonth = kFirstWeekday + 7;
constexpr uint8_t kFirstMissing = kFirstMonth + 12;

std::string short_name(std::string_view name) {
  return static_cast<char>(name[0] - 'a' + 'A') + std::string(name, 1, 2);
}

}  // namespace

std::array<uint8_t, kDateParts.size()> date_levels(double instant) {
  namespace chrono = std::chrono;
  if (std::isnan(instant)) return {kFirstMissing, kFirstMissing + 1, kFirstMissing + 2};
  const auto seconds = static_cast<int64_t>(std::floor(std::clamp(instant, -62135596800.0, 253402300799.0)));
  const chrono::sys_seconds time{chrono::seconds(seconds)};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  return {static_cast<uint8_t>(chrono::floor<chrono::hours>(time - day).count()),
          static_cast<uint8_t>(kFirstWeekday + chrono::weekday(day).iso_encoding() - 1),
          static_cast<uint8_t>(kFirstMonth + static_cast<unsigned>(chrono::year_month_day(day).month()) - 1)};
}

std::string date_level_name(size_t level) {
  if (level < kFirstWeekday) return fmt::format("hour={}", level);
  if (level < kFirstMonth) return "weekday=" + short_name(kWeekdayNames[level - kFirstWeekday]);
  if (level < kFirstMissing) return "month=" + short_name(kMonthNames[level - kFirstMonth]);
  return fmt::format("{}=(missing)", kDateParts[level - kFirstMissing]);
}

double start_of_day(int year, unsigned month, unsigned day) {
  namespace chrono = std::chrono;
  const chrono::year_month_day date{chrono::year(year), chrono::month(month), chrono::day(day)};
  if (year < 1 || year > 9999 || month > 12 || day > 31 || !date.ok()) return NAN;
  return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * kSecondsInDay;
}

}  // namespace schuss
