#include "online/chunk_group.h"

#include <algorithm>

#include "online/first_rows.h"

namespace schuss {

void ChunkGroup::gather(Input& input, size_t rows, size_t bytes) {
  size_t rows_held = 0;
  size_t bytes_held = 0;
  for (size_t i = 0; rows_held < rows && bytes_held < bytes; ++i) {
    if (i == chunks.size()) {
      Chunk next;
      is_last = is_last || !input.next(next);
      if (is_last || next.size() == 0) return;
      chunks.push_back(std::move(next));
    }
    bytes_held += chunks[i].size();
    if (rows == SIZE_MAX) continue;
    // With room for a header, and for some lines that are no rows.
    if (const Source& source = *chunks[i].source; source.format == Format::kCsv && !source.is_json)
      rows = std::min(rows, FirstRows::most_rows(source.first_record.size()) * 9 / 8 + 8);
    rows_held += static_cast<size_t>(std::ranges::count(chunks[i].bytes, '\n'));
    for (const Slice& slice : chunks[i].slices) rows_held += slice.rows;
  }
}

}  // namespace schuss
