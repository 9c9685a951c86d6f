#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "base/file.h"
#include "formats/source.h"

namespace schuss {

class Decompressor;

/// The contents of a file or a pipe, unpacked if they start as gzip or zstd do.
class ByteStream {
 public:
  /// While it waits on a pipe, it watches `stop`, which may be null.
  ByteStream(const std::string& path, const std::atomic<bool>* stop, Pace pace = Pace::kWhole);
  /// Bytes in memory, which are taken as they are.
  ByteStream(std::string_view bytes, std::string name);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  const std::string& name() const { return name_; }
  /// Fills the span, unless the contents end, pause or the wait is stopped first. Returns the number of bytes.
  size_t read(std::span<char> into);
  /// Whether the contents that are still to be read start like this.
  bool starts_with(std::string_view prefix);
  bool is_compressed() const { return decompressor_ != nullptr; }
  /// From now on gives just these bytes of a file that is not compressed.
  void keep_only(uint64_t first, uint64_t end);
  const File& file() const { return file_.value(); }

  bool was_stopped() const { return stopped_; }
  /// Whether the last read() gave what had arrived, and more may come.
  bool is_paused() const { return paused_; }
  /// Whether it can pause at all.
  bool is_live() const { return pace_ != Pace::kWhole; }
  void stop_pausing() { pace_ = Pace::kWhole; }
  /// Before unpacking.
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  bool starts_with_skippable_frame();
  size_t read_contents(std::span<char> into);
  size_t read_file(std::span<char> into);
  size_t read_pipe(std::span<char> into);
  size_t read_followed(std::span<char> into);
  bool was_rewritten() const;
  size_t unpack(std::span<char> into);

  std::optional<File> file_;
  std::string_view memory_;                            // what is left to read, where there is no file
  std::optional<std::pair<uint64_t, uint64_t>> kept_;  // likewise, after keep_only()
  std::string name_;
  bool is_pipe_ = false;
  const std::atomic<bool>* stop_ = nullptr;
  Pace pace_ = Pace::kWhole;
  bool stopped_ = false;
  bool paused_ = false;
  bool is_idle_ = false;    // the last read gave nothing
  std::string last_bytes_;  // of a followed file
  uint64_t bytes_read_ = 0;
  std::string peeked_;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer<char> packed_;
  std::span<char> packed_left_;
};

}  // namespace schuss
