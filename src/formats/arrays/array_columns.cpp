#include "formats/arrays/array_columns.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "formats/binding.h"

namespace schuss {
namespace {

/// `most_numbers` bounds the work on a column whose type says what it is.
void profile_rows(const Array& array, size_t first, size_t rows, size_t most_numbers, ColumnProfile& profile) {
  if (array.kind == Array::Kind::kCodes && !array.is_partition) profile.declare_categories();
  const bool is_instant = array.value_kind() == Array::Kind::kInstants;
  std::string space;
  if (array.holds_text() || array.value_kind() == Array::Kind::kBits) {
    for (size_t row = first; row < first + rows; ++row) {
      const std::string_view cell = array.spell(row, space);
      array.is_partition ? profile.add(cell, '.') : profile.add_typed_text(cell);
    }
    return;
  }
  std::array<double, 64> numbers{};
  for (size_t done = 0; done < rows && profile.filled() < most_numbers; done += numbers.size()) {
    const std::span<double> part = std::span(numbers).first(std::min(numbers.size(), rows - done));
    array.read_numbers(first + done, part);
    for (const double number : part) is_instant ? profile.add_instant(number) : profile.add_number(number);
  }
}

}  // namespace

Array usable_column(const ArrayBatch& batch, size_t position, std::string_view name) {
  const Array array = batch.column(position);
  if (array.value_kind() != Array::Kind::kUnusable) return array;
  const std::string_view format = (array.levels != nullptr ? *array.levels : array).format;
  fail(
      "the column {} holds {}, which schuss cannot learn from. Spread it over plain columns, or leave it out with "
      "--ignore",
      in_quotes(name),
      format == "+s"                                          ? "structures"
      : format == "+m"                                        ? "maps"
      : format.find_first_of("lLw") != std::string_view::npos ? "lists"
                                                              : "values of the Arrow type " + in_quotes(format));
}

void profile_arrays(const Schema& schema, const Chunk& chunk, size_t most_rows, bool all_labels,
                    std::span<ColumnProfile> profiles) {
  const bool is_sparse = schema.format != Format::kCsv;
  if (is_sparse && !chunk.source->has_labels_apart) return;
  const std::vector<uint32_t> positions =
      is_sparse ? std::vector<uint32_t>{0} : bind_arrays(schema, *chunk.source, Purpose::kLearn);
  for (size_t field = 0; field < profiles.size(); ++field) {
    const Column& column = schema.columns[field];
    if (column.role == Role::kIgnored || column.role == Role::kWeight) continue;
    const bool is_label = column.role == Role::kLabel;
    size_t left = is_label && all_labels ? SIZE_MAX : most_rows;
    for (const Slice& slice : chunk.slices) {
      const size_t rows = std::min(left, slice.rows);
      profile_rows(usable_column(*slice.batch, positions[field], column.name), slice.first, rows,
                   is_label ? SIZE_MAX : ColumnProfile::kFirstNumbers, profiles[field]);
      left -= rows;
    }
  }
}

}  // namespace schuss
