#include "formats/table_cells.h"

#include <cmath>

#include "base/text.h"
#include "formats/arrays/array_columns.h"
#include "formats/binding.h"
#include "formats/cells.h"
#include "formats/table_rows.h"

namespace schuss {
namespace {

using VisitRow = std::function<void(const TableRow&)>;

void for_each_text_row(const Schema& schema, const Binding& binding, const Chunk& chunk, const VisitRow& visit) {
  const uint32_t label = schema.with_role(Role::kLabel).front();
  const std::vector<CellType> types(schema.columns.size());
  const char point = chunk.source->point;
  TableRows rows;
  rows.cut(chunk, binding, [](const char*, const std::string&, const std::string&) {});
  std::vector<Cell> cells(schema.columns.size());
  std::vector<std::string> unquoted(cells.size());
  for (const uint32_t pick : rows.picks()) {
    for (size_t column = 0; column < cells.size(); ++column) {
      if (binding.positions[column] == kAbsent) continue;
      const kernels::Pieces piece = rows.cells({&pick, 1}, binding.positions[column]);
      std::string_view text = piece[0];
      if (piece.padded && text.find('"') != std::string_view::npos) text = unquoted[column] = unquote(piece.raw(0));
      cells[column] = {.number = (point == '.' ? to_number(text) : read_number(text, point)).value_or(NAN),
                       .text = text};
    }
    if (!is_missing(cells[label].text)) visit({cells, types});
  }
}

Cell cell_of(const Array& array, size_t row, Role role, std::string& space) {
  const bool is_number =
      !array.holds_text() && array.value_kind() != Array::Kind::kBits && array.value_kind() != Array::Kind::kInstants;
  if (is_number && role == Role::kNumber && array.kind != Array::Kind::kCodes) return {.number = array.number(row)};
  const std::string_view text = array.spell(row, space);
  const bool has_value = is_number || array.value_kind() == Array::Kind::kBits;
  return {.number = has_value ? array.number(row) : NAN, .text = text};
}

CellType type_of(const Array& array) {
  if (array.is_partition) return CellType::kUntyped;
  if (array.kind == Array::Kind::kCodes) return CellType::kCategory;
  return array.holds_text() || array.kind == Array::Kind::kBits ? CellType::kText : CellType::kUntyped;
}

void for_each_array_row(const Schema& schema, const Chunk& chunk, const VisitRow& visit) {
  const std::vector<uint32_t> positions = bind_arrays(schema, *chunk.source, Purpose::kLearn);
  const uint32_t label = schema.with_role(Role::kLabel).front();
  std::vector<Array> arrays(schema.columns.size());
  std::vector<CellType> types(arrays.size());
  std::vector<Cell> cells(arrays.size());
  std::vector<std::string> spaces(arrays.size());
  for (const Slice& slice : chunk.slices) {
    for (size_t column = 0; column < arrays.size(); ++column) {
      if (positions[column] == kAbsent || schema.columns[column].role == Role::kIgnored) continue;
      arrays[column] = usable_column(*slice.batch, positions[column], schema.columns[column].name);
      types[column] = type_of(arrays[column]);
    }
    const Array& labels = arrays[label];
    const bool is_exact = labels.levels != nullptr && labels.levels->is_exact;
    for (size_t row = slice.first; row < slice.first + slice.rows; ++row) {
      for (size_t column = 0; column < arrays.size(); ++column)
        cells[column] = cell_of(arrays[column], row, schema.columns[column].role, spaces[column]);
      if (labels.is_null(row) || (!is_exact && is_missing(cells[label].text))) continue;
      visit({cells, types, slice.batch->weights ? static_cast<float>(slice.batch->weights->number(row)) : 1});
    }
  }
}

}  // namespace

void for_each_table_row(const Schema& schema, std::span<const Chunk> chunks, const VisitRow& visit) {
  const Source& source = *chunks.front().source;
  if (source.has_arrays) {
    for (const Chunk& chunk : chunks) for_each_array_row(schema, chunk, visit);
    return;
  }
  Binding binding = bind(schema, source, Purpose::kLearn);
  binding.header_fits_rows = binding.skips_header && binding.width > 1;  // the kinds are still open
  for (const Chunk& chunk : chunks) for_each_text_row(schema, binding, chunk, visit);
}

}  // namespace schuss
