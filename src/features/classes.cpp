#include "features/classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "formats/cells.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

std::optional<double> value_of(std::string_view spelling) {
  const bool is_long_code =
      spelling.size() > 15 && std::ranges::all_of(spelling, is_digit);  // beyond a double's digits
  if (is_long_code) return std::nullopt;
  const std::optional<double> value = to_number(usual_spelling(spelling));
  return value || spelling.find(',') == std::string_view::npos ? value : read_number(spelling, ',');
}

bool is_one_character(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xc0) != 0x80; }) == 1;
}

}  // namespace

Classes::Classes(std::span<const std::string> spellings) {
  for (const std::string& spelling : spellings) find_or_add(spelling);
  // In an alphabet, 'a' and 'A' are two classes. Among the answers y, Y, n and N they are not.
  const bool are_letters = std::ranges::all_of(names_, is_one_character);
  if (!are_letters || size() == 2 || size() == spellings.size()) return;
  names_.clear();
  positions_.clear();
  ignores_case_ = false;
  for (const std::string& spelling : spellings) find_or_add(spelling);
}

std::string Classes::identity(std::string_view spelling) const {
  if (const std::optional<double> value = value_of(spelling)) return fmt::format("{}", *value + 0.0);  // -0 is 0
  return ignores_case_ ? folded_spelling(spelling) : usual_spelling(spelling);
}

std::optional<size_t> Classes::find(std::string_view spelling) const {
  const auto found = positions_.find(identity(spelling));
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

size_t Classes::find_or_add(std::string_view spelling) {
  const auto [entry, is_new] = positions_.emplace(identity(spelling), size());
  if (is_new) names_.push_back(has_other_spelling(spelling) ? usual_spelling(spelling) : std::string(spelling));
  return entry->second;
}

std::vector<size_t> Classes::sort(std::optional<size_t> last) {
  const bool are_numbers =
      std::ranges::all_of(names_, [](const std::string& name) { return value_of(name).has_value(); });
  std::vector<std::tuple<bool, double, std::string>> keys;
  for (size_t i = 0; i < size(); ++i)
    keys.emplace_back(i == last, are_numbers ? value_of(names_[i]).value_or(0) : 0, identity(names_[i]));
  std::vector<size_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) { return keys[a] < keys[b]; });
  const std::vector<std::string> old = names_;
  for (size_t i = 0; i < size(); ++i) names_[i] = old[order[i]];
  index();
  return order;
}

void Classes::swap(size_t a, size_t b) {
  std::swap(names_[a], names_[b]);
  index();
}

void Classes::index() {
  positions_.clear();
  for (size_t i = 0; i < size(); ++i) positions_.emplace(identity(names_[i]), i);
}

}  // namespace schuss
