#pragma once

#include <functional>

#include "data/schema.h"
#include "formats/source.h"
#include "schuss/row.h"

namespace schuss {

/// What a source's own types say of a cell, beyond its spelling.
enum class CellType : uint8_t { kUntyped, kText, kCategory };

/// One nameless cell for each column of a schema.
struct TableRow {
  Row cells;
  std::span<const CellType> types;
  float weight = 1;  ///< If it is given apart.
};

/// Visits each row of some chunks of one table that has the right shape and a label, which always has its spelling.
void for_each_table_row(const Schema& schema, std::span<const Chunk> chunks,
                        const std::function<void(const TableRow&)>& visit);

}  // namespace schuss
