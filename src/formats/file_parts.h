#pragma once

#include <cstdint>

#include "base/file.h"
#include "formats/origin.h"
#include "schuss/data.h"

namespace schuss {

/// One of several consecutive parts of about equal size. Together they have each record once.
struct FilePart {
  Data::Origins origins;
  uint64_t first_byte = 0;  ///< Of the first file. Its records start after the line that this lies in.
  uint64_t checksum = 0;    ///< Of the names and sizes of all files, on which all parts must agree.
};

/// Throws for a pipe.
FilePart part_of_files(const Data::Origins& files, size_t index, size_t count);

/// Where a record starts, soon after `offset` if possible, or else the file's size. Larger offsets never give less.
uint64_t record_start_after(const File& file, uint64_t offset, const Source& source);

}  // namespace schuss
