#include "formats/pipe_copy.h"

#include "schuss/error.h"

namespace schuss {

void PipeCopy::add(const Chunk& chunk) {
  constexpr uint64_t kMostBytes = uint64_t{256} << 20;
  is_whole_ = is_whole_ && chunk.slices.empty() && !chunk.source->packed && bytes_ + chunk.size() <= kMostBytes;
  try {
    if (is_whole_) (file_ ? *file_ : file_.emplace(File::temporary())).write(chunk.text());
  } catch (const Error&) {
    is_whole_ = false;  // few runs need the copy
  }
  if (!is_whole_) {
    file_.reset();
    entries_.clear();
    return;
  }
  Entry& entry = entries_.emplace_back(Entry{chunk, bytes_, chunk.size()});
  entry.chunk.bytes = Buffer<char>();
  bytes_ += entry.size;
}

void PipeCopy::get(size_t index, Chunk& chunk) const {
  const Entry& entry = entries_[index];
  chunk = entry.chunk;
  file_.value().read_at(entry.offset, {scratch(chunk.bytes, entry.size), entry.size});
}

}  // namespace schuss
