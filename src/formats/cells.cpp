#include "formats/cells.h"

#include <algorithm>

#include "base/text.h"
#include "kernels/pieces.h"

namespace schuss {
namespace {

constexpr std::array<std::string_view, 6> kCurrencies = {"$", "€", "£", "¥", "₹", "\xc2\xa0"};
constexpr std::array<std::string_view, 4> kOtherThousands = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf"};  // no-break spaces

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trim(text.substr(0, text.size() - suffix.size()));
  return true;
}

bool take_minus(std::string_view& text) { return take_prefix(text, "-") || take_prefix(text, "−"); }

size_t leading_digits(std::string_view text) {
  return static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

/// Digits in groups of three, then perhaps a fraction and an exponent.
std::optional<double> read_grouped(std::string_view text, char point) {
  const size_t first_group = leading_digits(text);
  std::string plain(text.substr(0, first_group));
  text.remove_prefix(first_group);
  if (first_group >= 1 && first_group <= 3 && plain[0] != '0') {
    const auto* other = std::ranges::find_if(kOtherThousands, [&](auto mark) { return text.starts_with(mark); });
    const std::string_view usual = point == '.' ? "," : ".";
    const std::string_view mark = other != kOtherThousands.end() ? *other : usual;
    while (text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3) {
      plain += text.substr(mark.size(), 3);
      text.remove_prefix(mark.size() + 3);
    }
  }
  if (text.starts_with(point)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (plain.empty() || text.find('.') != std::string_view::npos) return std::nullopt;
  return to_number(plain += text);
}

}  // namespace

bool is_missing(std::string_view cell) {
  if (cell.size() > 4 || (!cell.empty() && is_digit(cell.back()))) return false;
  return std::ranges::find(kMissingSpellings, cell) != kMissingSpellings.end();
}

bool is_missing_number(std::string_view cell) {
  return is_missing(cell) || cell == "None" || cell == "-" || cell == ".";
}

bool is_infinity(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.empty() || to_lower(cell[0]) != 'i') return false;
  return lower_case(cell) == "inf" || lower_case(cell) == "infinity";
}

std::optional<double> read_number(std::string_view cell, char point) {
  if (point == '.') {
    if (const auto plain = to_number(cell)) return plain;
  }
  const auto is_wordy = [](char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z' && to_lower(c) != 'e'; };
  if (cell.size() > 64 || std::ranges::any_of(cell, is_wordy) || std::ranges::none_of(cell, is_digit))
    return std::nullopt;
  bool negative = cell.starts_with('(') && cell.ends_with(')');
  if (negative) cell = trim(cell.substr(1, cell.size() - 2));
  negative = negative || take_minus(cell);
  if (!negative) take_prefix(cell, "+");
  negative = negative || take_suffix(cell, "-");  // as SAP and COBOL write it
  const bool percent = take_suffix(cell, "%");
  for (const std::string_view currency : kCurrencies) {
    if (take_prefix(cell, currency)) {
      negative = negative || take_minus(cell);
    } else {
      take_suffix(cell, currency);
    }
  }
  const std::optional<double> size = read_grouped(cell, point);
  if (!size) return std::nullopt;
  return (negative ? -*size : *size) / (percent ? 100 : 1);
}

std::optional<double> read_number_or_truth(std::string_view cell, char point) {
  if (const std::optional<double> number = read_number(cell, point)) return number;
  const std::string word = lower_case(cell.substr(0, 6));
  return word == "true" || word == "false" ? std::optional<double>(word == "true" ? 1 : 0) : std::nullopt;
}

bool is_runaway_quote(std::string_view raw_cell) {
  const std::string_view cell = trim(raw_cell);
  if (!cell.starts_with('"') || cell.find('\n') == std::string_view::npos) return false;
  size_t quote = cell.find('"', 1);
  while (quote < cell.size() - 1 && cell[quote + 1] == '"') quote = cell.find('"', quote + 2);
  return quote != cell.size() - 1;
}

std::string unquote(std::string_view raw_cell) {
  const std::string_view inner = kernels::Pieces::unwrap(raw_cell);
  return inner.size() == trim(raw_cell).size() ? std::string(inner) : undo_doubled_quotes(inner);
}

std::string undo_doubled_quotes(std::string_view text) {
  if (text.find('"') == std::string_view::npos) return std::string(text);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    plain += text[i];
    if (text.substr(i, 2) == "\"\"") ++i;
  }
  return plain;
}

}  // namespace schuss
