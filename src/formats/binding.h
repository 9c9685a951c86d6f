#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/schema.h"
#include "formats/parser.h"
#include "formats/source.h"

namespace schuss {

inline constexpr uint32_t kAbsent = UINT32_MAX;

/// Where the columns of a schema stand in one table.
struct Binding {
  bool skips_header = false;
  size_t width = 0;
  std::vector<uint32_t> positions;  ///< For each column of the schema. kAbsent where it is not needed and not there.
  bool header_fits_rows = false;    ///< No cell must be a number, so a second header would pass for a row.
  bool skips_empty_rows = false;    ///< A row of bare separators is a blank line.
};

/// How many of the first columns have no name, or one that pandas or R made up for an index.
size_t index_columns(const Source& source);
/// Names made distinct and not empty. Without a header they are c1, c2 and so on.
std::vector<std::string> column_names(const Source& source, bool has_header);

/// Finds columns by name, or by position where there is no header. Throws if one that the purpose needs is missing.
Binding bind(const Schema& schema, const Source& source, Purpose purpose);
/// The positions for a table of arrays.
std::vector<uint32_t> bind_arrays(const Schema& schema, const Source& source, Purpose purpose);
std::vector<uint32_t> bind_names(const Schema& schema, const std::vector<std::string>& names, const Source& source,
                                 Purpose purpose);

}  // namespace schuss
