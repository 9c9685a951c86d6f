#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "schuss/options.h"

namespace schuss {

struct PackedHeader;

/// One input file, and what its first lines show about how it is written.
struct Source {
  std::string name;
  Format format = Format::kCsv;

  // Tables
  char separator = ',';
  char quote = '"';            ///< 0 where quotes are ordinary characters.
  bool doubts_quotes = false;  ///< Tab-separated text is often not quoted at all, and the start of this one is not.
  char point = '.';
  bool lone_returns = false;  ///< Lines end in a carriage return alone.
  bool is_aligned = false;    ///< Runs of blanks stand between cells. Chunks have one space for each.
  size_t title_lines = 0;     ///< Above the header. They are not in any chunk.
  std::vector<std::string> first_record;
  size_t empty_last_cells = 0;  ///< After those. They come from separators at the end of each line, or are missing.
  bool has_header = false;      ///< The first record is a header.
  bool header_is_certain = false;

  bool has_tags = false;  ///< VW

  std::shared_ptr<const PackedHeader> packed;  ///< Set for packed rows, whose chunks are binary frames.
};

/// Whole records of one source. Text ends in a line feed.
struct Chunk {
  std::shared_ptr<const Source> source;
  Buffer<char> bytes;
  bool is_first = false;  ///< Of its source.
  uint64_t index = 0;     ///< Among all chunks.
  uint64_t input_position = 0;

  std::string_view text() const { return {bytes.data(), bytes.size()}; }
};

}  // namespace schuss
