#pragma once

#include <optional>
#include <vector>

#include "base/file.h"
#include "formats/source.h"

namespace schuss {

/// Chunks that cannot be read again, in a temporary file. It gives up where that would be dear or the disk is full.
class PipeCopy {
 public:
  void add(const Chunk& chunk);
  /// It has every chunk that was added.
  bool is_whole() const { return is_whole_; }
  size_t size() const { return entries_.size(); }
  void get(size_t index, Chunk& chunk) const;

 private:
  struct Entry {
    Chunk chunk;  // without its bytes
    uint64_t offset;
    size_t size;
  };

  std::optional<File> file_;
  std::vector<Entry> entries_;
  uint64_t bytes_ = 0;
  bool is_whole_ = true;
};

}  // namespace schuss
