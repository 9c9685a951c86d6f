#include "data/schema.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/archive.h"

namespace schuss {

std::string_view name_of(Role role) {
  constexpr std::array kNames = {"ignored", "number", "category", "text", "label", "weight"};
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

Layout Schema::layout() const {
  return {.has_weight = format == Format::kVw || !with_role(Role::kWeight).empty(),
          .has_offset = format == Format::kVw,
          .has_entries = format != Format::kCsv || !with_role(Role::kText).empty(),
          .has_words = !with_role(Role::kText).empty(),
          .numbers = with_role(Role::kNumber).size(),
          .categories = with_role(Role::kCategory).size()};
}

void Schema::check() const {
  expect_well_formed(format <= Format::kVw && (format == Format::kCsv || columns.size() == 1));
  expect_well_formed(with_role(Role::kLabel).size() == 1 && with_role(Role::kWeight).size() <= 1);
  for (const Column& column : columns) expect_well_formed(column.role <= Role::kWeight && std::isfinite(column.origin));
}

}  // namespace schuss
