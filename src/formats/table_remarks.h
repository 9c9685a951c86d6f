#pragma once

// Lines in and under a table that are no rows.

#include <string_view>

#include "formats/source.h"

namespace schuss {

/// A line drawn across the table, as SQL clients and Markdown do, or the fence round a block of code.
bool is_rule(std::string_view line, char separator);
/// "(123 rows)", "123 rows selected." and the like.
bool is_row_count(std::string_view line);

/// Where the lines under the table would start if it ended with this text: totals, a count of rows, notes and blank
/// lines. The text has whole records and lies in a Buffer. `is_first` says that it starts the table.
size_t footer_start(std::string_view text, bool is_first, const Source& source);

}  // namespace schuss
