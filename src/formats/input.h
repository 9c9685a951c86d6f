#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/origin.h"
#include "formats/pipe_copy.h"
#include "schuss/data.h"

namespace schuss {

/// All sources of some data as one sequence of chunks. Where a chunk ends depends on the contents alone.
class Input {
 public:
  /// `stop`, which may be null, makes next() throw Interrupted. `known`, which may be null too, is the
  /// schema of a model that all sources must suit. `earlier` is as in ReadRequest.
  Input(const Data& data, const Options& options, const std::atomic<bool>* stop, const Schema* known = nullptr,
        Pace pace = Pace::kWhole, std::shared_ptr<const Source> earlier = nullptr);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// The first two megabytes or so, or at another pace than kWhole the first chunk. next() gives them again.
  const std::deque<Chunk>& head() const { return head_; }
  bool head_is_everything() const { return head_is_everything_; }
  /// Returns false at the end. A chunk of size 0 is a pause.
  bool next(Chunk& chunk);

  /// Known unless a source can be read only once, as a pipe can.
  std::optional<uint64_t> total_bytes() const { return total_bytes_; }
  bool can_rewind() const { return total_bytes_ || head_is_everything_ || (copy_ && copy_->is_whole()); }
  /// Lets a pipe be rewound too, unless it turns out to be long. Call it before next().
  void keep_copy() {
    if (!can_rewind()) copy_.emplace();
  }
  void rewind();
  const Data::Origins& origins() const { return origins_; }
  /// For messages: the name of the only source, or "the input".
  std::string name() const;

 private:
  void read_head();
  bool read(Chunk& chunk);

  Data::Origins origins_;
  const Options& options_;
  const std::atomic<bool>* stop_;
  const Schema* known_;
  Pace pace_;
  std::optional<Format> format_;
  std::shared_ptr<const Source> earlier_;
  std::optional<uint64_t> total_bytes_ = 0;

  std::deque<Chunk> head_;
  std::optional<PipeCopy> copy_;  // of the chunks after the head
  bool head_is_everything_ = false;
  uint64_t chunks_given_ = 0;
  uint64_t chunks_read_ = 0;
  size_t next_origin_ = 0;
  uint64_t earlier_bytes_ = 0;
  std::unique_ptr<ChunkStream> open_;
};

}  // namespace schuss
