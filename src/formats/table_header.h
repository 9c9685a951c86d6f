#pragma once

// Where a table's header stands, and whether it has one.

#include <optional>

#include "formats/source.h"
#include "formats/table_sample.h"

namespace schuss {

/// A title is made of records that are emptier than the header under them. `width` is that of most records.
size_t title_records(SampleRecords records, size_t width);

/// The record that has the expected names, under a title of any shape. `likely` wins a tie.
std::optional<size_t> find_named_header(SampleRecords records, size_t likely, const ExpectedNames& names);

/// Puts each name of the first record over its column: NumPy writes a # before them, and R none for the rows' names.
void align_header(std::span<SampleRecord> records, char separator);

/// Compares the first record with those under it, and says in `source` whether it is a header.
void sniff_header(SampleRecords records, Source& source);

}  // namespace schuss
