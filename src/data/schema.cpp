#include "data/schema.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/archive.h"
#include "base/input_limits.h"

namespace schuss {

std::string_view name_of(Role role) {
  constexpr std::array kNames = {"ignored", "number", "category", "text", "label", "weight", "date"};
  return kNames.at(static_cast<size_t>(role));
}

const Column& Schema::label() const { return *std::ranges::find(columns, Role::kLabel, &Column::role); }

std::vector<uint32_t> Schema::with_role(Role role) const {
  std::vector<uint32_t> found;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == role) found.push_back(i);
  }
  return found;
}

std::vector<uint32_t> Schema::number_fields() const {
  std::vector<uint32_t> fields = with_role(Role::kNumber);
  for (const uint32_t date : with_role(Role::kDate)) fields.push_back(date);
  return fields;
}

std::vector<uint32_t> Schema::category_fields() const {
  std::vector<uint32_t> fields = with_role(Role::kCategory);
  for (const uint32_t date : with_role(Role::kDate)) fields.insert(fields.end(), kDateParts.size(), date);
  return fields;
}

std::vector<std::string> Schema::number_names() const {
  std::vector<std::string> names;
  for (const uint32_t field : number_fields())
    names.push_back(columns[field].name + (columns[field].role == Role::kDate ? ".trend" : ""));
  return names;
}

std::vector<std::string> Schema::category_names() const {
  std::vector<std::string> names;
  for (const uint32_t field : with_role(Role::kCategory)) names.push_back(columns[field].name);
  for (const uint32_t date : with_role(Role::kDate)) {
    for (const std::string_view part : kDateParts) names.push_back(columns[date].name + "." + std::string(part));
  }
  return names;
}

Layout Schema::layout() const {
  return {.has_weight = format == Format::kVw || has_weights_apart || !with_role(Role::kWeight).empty(),
          .has_offset = format == Format::kVw,
          .has_entries = format != Format::kCsv || !with_role(Role::kText).empty(),
          .has_words = !with_role(Role::kText).empty(),
          .numbers = number_fields().size(),
          .categories = category_fields().size(),
          .dates = with_role(Role::kDate).size(),
          .namespaces = namespaces.size()};
}

void Schema::check() const {
  expect_well_formed(format <= Format::kVw && (format == Format::kCsv || columns.size() == 1));
  expect_well_formed(with_role(Role::kLabel).size() == 1 && with_role(Role::kWeight).size() <= 1);
  expect_well_formed(ngrams >= 1 && ngrams <= kMostWordsInToken && (format == Format::kVw || namespaces.empty()));
  expect_well_formed(columns.size() <= kMostColumns + 1 && namespaces.size() <= kMostNamespaces);
  for (const Column& column : columns) {
    expect_well_formed(column.role <= Role::kDate && std::abs(column.origin) <= 2 * double{kLargestNumber} &&
                       column.date_order <= DateOrder::kMonthFirst);
  }
}

}  // namespace schuss
