#pragma once

// What the text of one cell means.

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace schuss {

/// The spellings of a missing value in a column of any kind.
inline constexpr std::array<std::string_view, 14> kMissingSpellings = {
    "", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "Null", "?", "\\N"};

bool is_missing(std::string_view cell);
/// Also "None", "-", "#DIV/0!" and others, which among words are words.
bool is_missing_number(std::string_view cell);
bool is_infinity(std::string_view cell);

/// A number as people write it: also with thousands separators, a currency or percent sign, or in accountants'
/// brackets. `point` is the decimal mark.
std::optional<double> read_number(std::string_view cell, char point);

/// A cell of a column that is known to hold numbers, where true and false are 1 and 0 too.
std::optional<double> read_number_or_truth(std::string_view cell, char point);

/// A quote opens the cell and swallows a line break, but does not close at its end: rows have run together.
bool is_runaway_quote(std::string_view raw_cell);

/// The cell's text without the blanks and quotes round it, and with doubled quotes undone.
std::string unquote(std::string_view raw_cell);
std::string undo_doubled_quotes(std::string_view text);

}  // namespace schuss
