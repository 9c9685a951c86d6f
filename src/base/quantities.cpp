#include "base/quantities.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

double parse_quantity(std::string_view text, Units units, std::string_view example) {
  const size_t end = text.find_last_of("0123456789.") + 1;
  const auto* unit = std::ranges::find(units, lower_case(trim(text.substr(end))), &Units::value_type::first);
  const std::optional<double> number = to_number(text.substr(0, end));
  if (unit == units.end() || !number || *number < 0 || *number * unit->second > 1e18)
    fail<UsageError>("takes {}, not {}", example, in_quotes(text));
  return *number * unit->second;
}

}  // namespace

uint64_t parse_bytes(std::string_view text) {
  const Units units = {{"", 1},       {"k", 0x1p10},  {"kb", 0x1p10},  {"m", 0x1p20}, {"mb", 0x1p20}, {"mib", 0x1p20},
                       {"g", 0x1p30}, {"gb", 0x1p30}, {"gib", 0x1p30}, {"t", 0x1p40}, {"tb", 0x1p40}};
  return static_cast<uint64_t>(parse_quantity(text, units, "a size such as 512M or 2G"));
}

double parse_seconds(std::string_view text) {
  return parse_quantity(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}}, "a time such as 30s or 5m");
}

}  // namespace schuss
