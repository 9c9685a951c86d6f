#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "formats/source.h"

namespace schuss {

struct Schema;

struct ByteRange {
  uint64_t first = 0;
  uint64_t end = 0;

  /// A file that cannot be cut goes to this part.
  bool has_middle_of(uint64_t size) const { return first <= size / 2 && size / 2 < end; }
};

/// What a run tells each source that it opens.
struct ReadRequest {
  const Options& options;
  const std::atomic<bool>* stop = nullptr;  ///< Watched while waiting. May be null.
  std::optional<Format> expected;           ///< Decides where two formats fit.
  const Schema* known = nullptr;            ///< A model's. Columns that it does not use need not be read.
  Pace pace = Pace::kWhole;
  std::optional<ByteRange> part;          ///< Of a file: only the records that lie about there. See file_parts.h.
  std::shared_ptr<const Source> earlier;  ///< The source before, read with the same options. May be null.
};

/// One reading of one source, from its start.
class ChunkStream {
 public:
  virtual ~ChunkStream() = default;
  /// Fills in the chunk's source, contents and `is_first`. Returns false at the end.
  virtual bool next(Chunk& chunk) = 0;
  /// How much of Origin::size() has been read.
  virtual uint64_t position() const = 0;
};

/// One file, pipe or object in memory. Each kind of source implements this.
class Origin {
 public:
  virtual ~Origin() = default;
  virtual std::string name() const = 0;
  /// In bytes or thereabouts, or 0 if that is unknown. Empty if it can be opened only once.
  virtual std::optional<uint64_t> size() const = 0;
  virtual std::unique_ptr<ChunkStream> open(const ReadRequest& request) const = 0;
};

}  // namespace schuss
