#pragma once

// The envelope of every stored file: 8 bytes that name its kind, a 32-bit version, then frames. A frame is a 64-bit
// length, that many bytes, and their XXH3 checksum seeded with the frame's position.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/archive.h"
#include "base/buffer.h"

namespace schuss {

struct FileKind {
  std::string_view magic;
  uint32_t version;  ///< The one written, and the newest that can be read.
  std::string_view description;
};

using WriteBytes = std::function<void(std::string_view)>;
/// Fills the span, unless the input ends first. Returns the number of bytes.
using ReadBytes = std::function<size_t(std::span<char>)>;

void write_envelope(const FileKind& kind, const WriteBytes& write);
void write_frame(std::string_view bytes, uint64_t position, const WriteBytes& write);

[[noreturn]] void fail_damaged(std::string_view name, std::string_view symptom);

/// Runs what reads the contents of a stored file, and names the file if they make no sense.
auto unpacking(std::string_view name, const auto& read) {
  try {
    return read();
  } catch (const Malformed& error) {
    fail_damaged(name, error.what());
  }
}

class FrameReader {
 public:
  /// Reads and checks the kind and the version. Every error names the file.
  FrameReader(const FileKind& kind, std::string name, ReadBytes read);

  void read_frame(Buffer<char>& bytes);
  void expect_end();

 private:
  void read_exactly(std::span<char> into);

  FileKind kind_;
  std::string name_;
  ReadBytes read_;
  uint64_t position_ = 0;
};

}  // namespace schuss
