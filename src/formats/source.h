#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "schuss/options.h"

namespace schuss {

struct PackedHeader;
struct ArrayBatch;

/// With its cuts and its records, a chunk of this size stays in the second-level cache.
inline constexpr size_t kChunkBytes = size_t{128} << 10;

/// How a reader meets a source that has no more bytes yet.
enum class Pace : uint8_t {
  kWhole,     ///< It waits, so that where a chunk ends depends on the contents alone.
  kLive,      ///< It gives what a pipe has brought, and then an empty chunk for the pause.
  kFollowed,  ///< Likewise for a file, which ends only when another takes its place.
};

/// One input, and what its first lines show about how it is written.
struct Source {
  std::string name;
  Format format = Format::kCsv;
  std::string encoding;  ///< Where its start was converted to UTF-8.

  // Tables
  char separator = ',';
  char quote = '"';            ///< 0 where quotes are ordinary characters.
  bool doubts_quotes = false;  ///< Tab-separated text is often not quoted at all, and the start of this one is not.
  char point = '.';
  std::optional<DateOrder> date_order;  ///< Only where an option gives it.
  bool lone_returns = false;            ///< Lines end in a carriage return alone.
  bool is_aligned = false;              ///< Runs of blanks stand between cells. Chunks have one space for each.
  size_t title_lines = 0;               ///< Above the header. They are not in any chunk.
  std::vector<std::string> first_record;
  size_t empty_last_cells = 0;  ///< After those. They come from separators at the end of each line, or are missing.
  bool has_header = false;      ///< The first record is a header.
  bool header_is_certain = false;
  std::string header_line;  ///< As it is written, where a header of several columns starts the text.

  bool is_json = false;      ///< A table in JSON Lines. `first_record` has the keys of its first lines.
  bool counts_rows = false;  ///< It has no lines, so messages name a row.
  bool has_tags = false;     ///< VW

  std::shared_ptr<const PackedHeader> packed;  ///< Set for packed rows, whose chunks are binary frames.
  bool has_arrays = false;                     ///< Its chunks are slices. `first_record` names the columns.
  bool has_labels_apart = false;               ///< They were given beside the features, and are the last column.
  bool has_weights_apart = false;              ///< Likewise, but they are no column.
};

/// Some rows of arrays in memory.
struct Slice {
  std::shared_ptr<const ArrayBatch> batch;
  size_t first = 0;
  size_t rows = 0;
};

/// Whole records of one source. Text ends in a line feed.
struct Chunk {
  std::shared_ptr<const Source> source;
  Buffer<char> bytes;
  std::vector<Slice> slices;
  size_t slice_bytes = 0;  ///< About as many as their rows would take as text.
  bool is_first = false;   ///< Of its source.
  bool is_ascii = false;   ///< Otherwise it may or may not be.
  uint64_t index = 0;      ///< Among all chunks.
  uint64_t input_position = 0;
  std::string footer;  ///< The first of the lines under a table, which are not among the bytes.

  std::string_view text() const { return {bytes.data(), bytes.size()}; }
  size_t size() const { return slices.empty() ? bytes.size() : slice_bytes; }
};

}  // namespace schuss
