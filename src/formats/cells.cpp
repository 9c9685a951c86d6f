#include "formats/cells.h"

#include <algorithm>

#include "base/text.h"
#include "formats/unicode.h"
#include "kernels/pieces.h"

namespace schuss {
namespace {

constexpr std::array<std::string_view, 44> kCurrencies = {
    "$",   "€",   "£",   "¥",   "₹",   "₩",   "₽",   "₺",   "₪",   "₱",   "₦",   "₫",   "฿",   "￥",  "R$",
    "US$", "A$",  "AU$", "C$",  "CA$", "HK$", "NZ$", "S$",  "Fr.", "kr.", "kr",  "zł",  "Kč",  "Rs.", "USD",
    "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN", "BRL", "MXN"};
constexpr std::array<std::string_view, 3> kOtherThousands = {" ", "'", "’"};

/// In lower case. Among words they are words. Those with # are a spreadsheet's results of formulas that failed.
constexpr std::array<std::string_view, 28> kMissingNumbers = {
    "none",    "-",     ".",      "..",    "--",     "---",     "–",      "—",     "na",  "n/a",
    "n.a.",    "nan",   "-nan",   "null",  "(null)", "[null]",  "<null>", "nil",   "#na", "#div/0!",
    "#value!", "#ref!", "#name?", "#num!", "#null!", "#error!", "#nv",    "#wert!"};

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

bool take_minus(std::string_view& text) {
  return take_prefix(text, "-") || take_prefix(text, "−") || take_prefix(text, "–");  // also a minus sign and a dash
}

/// What is left without a currency at either end.
std::string_view without_currency(std::string_view text) {
  if (text.empty() || (is_digit(text.front()) && is_digit(text.back()))) return text;
  for (const std::string_view currency : kCurrencies) {
    if (currency.front() != text.front() && currency.back() != text.back()) continue;
    // USD100 may well be a product's code.
    const bool is_code = currency.back() >= 'A' && currency.back() <= 'Z';
    std::string_view rest = text;
    const auto ends_as_amount = [&] { return rest.ends_with('-') || (!rest.empty() && is_digit(rest.back())); };
    if (!take_prefix(rest, currency) && !(take_suffix(rest, currency) && ends_as_amount())) continue;
    if (!is_code || rest.size() + currency.size() < text.size()) return rest;
  }
  return text;
}

bool take_brackets(std::string_view& text) {
  return text.ends_with(')') && take_prefix(text, "(") && take_suffix(text, ")");
}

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
    const auto next_group = [&] { return text.starts_with(mark) ? leading_digits(text.substr(mark.size())) : 0; };
    const auto take_groups = [&](size_t size) {
      for (; next_group() == size; text.remove_prefix(mark.size() + size)) plain += text.substr(mark.size(), size);
    };
    if (mark == "," && first_group <= 2) take_groups(2);  // as in India's 12,34,567
    if (plain.size() > first_group && next_group() != 3) return std::nullopt;
    take_groups(3);
  }
  if (text.starts_with(point)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (plain.empty() || text.find('.') != std::string_view::npos) return std::nullopt;
  return to_number(plain += text);
}

std::optional<double> read_dressed_number(std::string_view cell, char point) {
  bool negative = take_brackets(cell) || take_minus(cell);
  if (!negative) take_prefix(cell, "+");
  const std::string_view amount = without_currency(cell);
  if (amount == "-" && amount != cell) return 0;  // as a spreadsheet shows it in accounts
  if (amount.size() < cell.size()) {
    cell = amount;
    negative = negative || take_brackets(cell) || take_minus(cell);
  }
  negative = negative || take_suffix(cell, "-");  // as SAP and COBOL write it
  const bool percent = take_suffix(cell, "%");
  const std::optional<double> size = read_grouped(cell, point);
  if (!size) return std::nullopt;
  return (negative ? -*size : *size) / (percent ? 100 : 1);
}

}  // namespace

bool is_missing(std::string_view cell) {
  if (cell.size() > 4 || (!cell.empty() && is_digit(cell.back()))) return false;
  return std::ranges::find(kMissingSpellings, cell) != kMissingSpellings.end();
}

bool is_missing_number(std::string_view cell) {
  if (cell.size() > 7 || (!cell.empty() && is_digit(cell.back()))) return false;
  return is_missing(cell) || std::ranges::find(kMissingNumbers, lower_case(cell)) != kMissingNumbers.end() ||
         (has_other_spelling(cell) && usual_spelling(cell).empty());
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
  if (cell.empty() || cell.size() > 64 || (std::ranges::none_of(cell, is_digit) && !cell.ends_with('-')))
    return std::nullopt;
  return has_other_spelling(cell) ? read_dressed_number(usual_spelling(cell), point) : read_dressed_number(cell, point);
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
  plain.reserve(text.size());
  for (size_t at = text.find("\"\""); at != std::string_view::npos; at = text.find("\"\"")) {
    plain += text.substr(0, at + 1);
    text.remove_prefix(at + 2);
  }
  plain += text;
  return plain;
}

}  // namespace schuss
