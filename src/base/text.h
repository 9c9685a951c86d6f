#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace schuss {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> items, std::string_view separator, size_t most = SIZE_MAX);

/// The whole text as a finite number in the C locale's spelling.
std::optional<double> to_number(std::string_view text);
std::optional<uint64_t> to_whole_number(std::string_view text);

/// Users' text with control characters and bytes that are not UTF-8 spelled out, so that it cannot drive a terminal.
std::string printable(std::string_view text);
/// The same, but lines stay lines.
std::string printable_lines(std::string_view text);
/// Users' text as one word of a shell, and printable.
std::string shell_word(std::string_view text);
/// An option as it would be typed, such as --label 'net price'.
std::string typed_option(std::string_view name, std::string_view value);
/// Users' text for a message: printable, shortened and in quotes.
std::string in_quotes(std::string_view text);
/// Users' text as one cell of CSV. An apostrophe goes before text that a spreadsheet would run as a formula.
std::string csv_cell(std::string_view text);
/// 1234567 as "1,234,567".
std::string with_commas(uint64_t number);
/// "1 row", "1,200 rows".
std::string counted(uint64_t number, std::string_view noun);

}  // namespace schuss
