#include "base/text.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace schuss {
namespace {

struct Character {
  char32_t code;
  size_t bytes;  ///< 0 if they are not UTF-8.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    if ((static_cast<unsigned char>(c) & 0xc0) != 0x80) return {};
    code = code << 6 | (static_cast<unsigned char>(c) & 0x3fU);
  }
  const char32_t lowest = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
  return {code, code >= lowest && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? bytes : 0};
}

/// Both blocks of controls, and what reorders the rest of a line.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> items, std::string_view separator, size_t most) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), most); ++i) {
    if (i > 0) text += separator;
    text += items[i];
  }
  if (items.size() > most) text += fmt::format(" and {} more", with_commas(items.size() - most));
  return text;
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);  // from_chars takes no plus sign
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<uint64_t> to_whole_number(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    const std::string_view character = text.substr(0, std::max<size_t>(bytes, 1));
    text.remove_prefix(character.size());
    if (bytes > 0 && !is_control(code)) {
      safe += character;
      continue;
    }
    for (const char c : character) safe += c == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return safe;
}

std::string printable_lines(std::string_view text) {
  std::string safe;
  for (const std::string_view line : split(text, '\n')) safe.append(printable(line)).push_back('\n');
  safe.pop_back();
  return safe;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z') ||
           std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool needs_escapes = printable(text) != text;  // which $'...' reads
  std::string word = needs_escapes ? "$'" : "'";
  for (const char c : text) {
    if (c == '\'') {
      word += needs_escapes ? R"('\'$')" : R"('\'')";
    } else {
      word.append(c == '\\' && needs_escapes ? 2 : 1, c);
    }
  }
  return printable(word) + "'";
}

std::string typed_option(std::string_view name, std::string_view value) {
  return fmt::format("--{}{}{}", name, value.starts_with('-') ? '=' : ' ', shell_word(value));
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 60;
  if (text.size() <= kLongest) return fmt::format("'{}'", printable(text));
  size_t end = kLongest;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;  // keep a UTF-8 character whole
  return fmt::format("'{}...'", printable(text.substr(0, end)));
}

std::string csv_cell(std::string_view text) {
  // A number, or a sign alone as in the labels + and -, is no formula.
  const bool is_formula = trim(text).size() > 1 && trim(text).find_first_of("=+-@") == 0 && !to_number(trim(text));
  std::string cell = is_formula || text.find_first_of("\t\r\n") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string with_commas(uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(uint64_t number, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : plural);
}

}  // namespace schuss
