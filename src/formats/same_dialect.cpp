#include "formats/same_dialect.h"

#include <algorithm>

#include "base/text.h"

namespace schuss {
namespace {

/// Between commas, only such a cell can have a decimal comma.
bool may_quote_numbers(std::string_view rows) {
  for (size_t at = rows.find('"'); at != std::string_view::npos; at = rows.find('"', at + 1)) {
    const size_t end = rows.find('"', at + 1);
    const std::string_view quoted = rows.substr(at, end - at);
    const size_t comma = quoted.find(',');
    if (end == std::string_view::npos) return false;
    if (comma != std::string_view::npos && (is_digit(quoted[comma - 1]) || is_digit(rows[at + comma + 1]))) return true;
    at = end;
  }
  return false;
}

}  // namespace

void note_header_line(std::string_view start, Source& source) {
  const std::string_view line = start.substr(0, start.find('\n') + 1);
  const bool is_plain_table = source.format == Format::kCsv && !source.is_json && !source.lone_returns &&
                              source.separator != ' ' && source.title_lines == 0;
  if (is_plain_table && source.has_header && source.first_record.size() > 1 && std::ranges::count(line, '"') % 2 == 0)
    source.header_line = line;
}

bool has_same_dialect(std::string_view start, const Source& earlier) {
  if (earlier.header_line.empty() || !start.starts_with(earlier.header_line)) return false;
  const std::string_view rows = start.substr(earlier.header_line.size());
  const auto lacks = [&](char character) { return rows.find(character) == std::string_view::npos; };
  if (earlier.separator == '\t' && !(earlier.doubts_quotes && lacks('"'))) return false;
  if (earlier.point == ',') return earlier.separator == ';' && lacks('.');
  return earlier.separator == ',' ? !may_quote_numbers(rows) : lacks(',');
}

}  // namespace schuss
