#include "online/first_kinds.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <unordered_set>

#include "base/text.h"
#include "formats/dates.h"
#include "formats/inference.h"

namespace schuss {
namespace {

bool suits(const Cell& cell, const Column& column) {
  if (column.role == Role::kNumber) return number_in(cell).has_value();
  if (column.role != Role::kDate) return true;
  const std::optional<WrittenDate> date = read_date(trim(cell.text));
  return date ? !std::isnan(date->instant(column.date_order)) : is_missing_date(trim(cell.text));
}

bool is_among(std::string_view spelling, const Classes& classes) {
  constexpr size_t kQuickerToCompare = 16;
  return (classes.size() <= kQuickerToCompare && std::ranges::count(classes.names(), spelling) > 0) ||
         classes.find(spelling);
}

Profile profile_of_first(const FirstRows& first, size_t rows, const Schema& outline) {
  Profile profile(outline);
  std::vector<uint32_t> words(outline.columns.size());
  const uint32_t label = first.columns().label;
  std::string spelling;
  for (size_t row = 0; row < rows; ++row) {
    first.kept_cells().for_each(row, [&](uint32_t column, const Cell& cell, CellType type) {
      constexpr uint32_t kPlentyOfWords = 128;  // which are slow to profile
      if (words[column] >= kPlentyOfWords && row % 16 != 0 && column != label) return;
      if (type == CellType::kCategory) profile[column].declare_categories();
      if (type != CellType::kText && !std::isnan(cell.number) && outline.columns[column].role != Role::kDate)
        return profile[column].add_number(cell.number);
      const std::string_view text = type == CellType::kText ? cell.text : text_in(cell, spelling);
      type == CellType::kText ? profile[column].add_typed_text(text) : profile[column].add(text, '.');
      if (!text.empty() && words[column] < kPlentyOfWords && !profile[column].is_mostly_numbers()) ++words[column];
    });
  }
  return profile;
}

Leeway leeway_after(const FirstRows& first, size_t rows, const Profile& profile, size_t columns) {
  std::vector<size_t> rows_with(columns);
  for (size_t row = 0; row < rows; ++row)
    first.kept_cells().for_each(row, [&](uint32_t column, const Cell&, CellType) { ++rows_with[column]; });
  Leeway leeway;
  for (uint32_t column = 0; column < columns; ++column) {
    if (profile[column].filled() == 0) leeway.empty_columns.push_back(column);
    // One row cannot show which keys every row has.
    if (rows_with[column] < std::max<size_t>(rows, 2)) leeway.optional_columns.push_back(column);
  }
  return leeway;
}

}  // namespace

Kinds infer_kinds(const FirstRows& first, size_t rows, bool has_all_rows) {
  const FirstRows::Columns& known = first.columns();
  if (rows == 0) return {.schema = known.outline};
  if (known.packed) return {.schema = known.packed->schema, .bits = known.packed->bits};
  Source source = known.source;
  if (!known.keeps_records) source.first_record.resize(first.columns_in(rows));
  const auto options = std::make_shared<Options>(first.options());
  if (known.own_label) options->label = known.own_label;
  if (known.own_label && !source.has_header) {  // an array, of whose columns only the label has a name
    for (size_t i = 0; i < source.first_record.size(); ++i) source.first_record[i] = known.outline.columns[i].name;
    source.has_header = true;
  }
  const auto inference = std::make_shared<SchemaInference>(source, *options, has_all_rows);
  const Profile profile = profile_of_first(first, rows, inference->outline());
  inference->add(profile);
  Kinds kinds{.schema = inference->schema()};
  kinds.schema.has_weights_apart = known.outline.has_weights_apart;
  kinds.schema.has_header = known.outline.has_header;
  kinds.schema.namespaces = known.outline.namespaces;
  kinds.bits = inference->bits(kinds.schema);
  if (!known.keeps_records && first.end() != rows)
    kinds.leeway = leeway_after(first, rows, profile, kinds.schema.columns.size());
  kinds.notes = [options, inference, schema = kinds.schema] { return inference->notes(schema); };
  return kinds;
}

Classes first_classes(const FirstRows& first, size_t rows) {
  std::unordered_set<std::string> seen;
  Classes classes;
  for (size_t row = 0; row < rows; ++row) {
    const auto [spelling, is_new] = seen.emplace(first.label_of(row).text);
    if (is_new) classes.find_or_add(*spelling);
  }
  return classes;
}

Surprise surprise_in(const FirstRows& first, size_t row, const Schema& schema, const Classes& classes) {
  Surprise surprise = Surprise::kNone;
  first.kept_cells().for_each(row, [&, label = first.columns().label](uint32_t column, const Cell& cell, CellType) {
    if (column != label) {
      if (column >= schema.columns.size() || !suits(cell, schema.columns[column]))
        surprise = std::max(surprise, Surprise::kColumn);
    } else if (!schema.label_is_class) {
      if (!number_in(cell)) surprise = std::max(surprise, Surprise::kColumn);
    } else if (!is_among(cell.text, classes)) {
      // The first three classes decide the loss, and whether the labels are classes at all.
      surprise = std::max(surprise, classes.size() <= 2 ? Surprise::kLabel : Surprise::kColumn);
    }
  });
  return surprise;
}

}  // namespace schuss
