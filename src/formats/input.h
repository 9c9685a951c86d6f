#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/source.h"

namespace schuss {

/// Replaces each folder by the files in it, sorted. Names that start with '.' or '_' are left out, as Spark does.
std::vector<std::string> list_files(const std::vector<std::string>& paths);

/// Files, folders and pipes as one sequence of chunks. Where a chunk ends depends on the contents alone.
class Input {
 public:
  /// `stop`, which may be null, makes next() throw Interrupted. `expected` is the format that all sources must have.
  Input(const std::vector<std::string>& paths, const Options& options, const std::atomic<bool>* stop,
        std::optional<Format> expected = std::nullopt);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// The first two megabytes or so, which next() gives again.
  const std::deque<Chunk>& head() const { return head_; }
  bool head_is_everything() const { return head_is_everything_; }
  /// Returns false at the end.
  bool next(Chunk& chunk);

  /// Known unless a source is a pipe.
  std::optional<uint64_t> total_bytes() const { return total_bytes_; }
  bool can_rewind() const { return total_bytes_.has_value() || head_is_everything_; }
  void rewind();
  /// For messages: the name of the only source, or "the input".
  std::string name() const;

 private:
  class OpenFile;

  void read_head();
  bool read(Chunk& chunk);

  std::vector<std::string> paths_;
  const Options& options_;
  const std::atomic<bool>* stop_;
  std::optional<Format> format_;
  std::optional<uint64_t> total_bytes_ = 0;

  std::deque<Chunk> head_;
  bool head_is_everything_ = false;
  uint64_t chunks_given_ = 0;
  uint64_t chunks_read_ = 0;
  size_t next_path_ = 0;
  uint64_t earlier_bytes_ = 0;
  std::unique_ptr<OpenFile> file_;
};

}  // namespace schuss
