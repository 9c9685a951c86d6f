#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/file.h"

namespace schuss {

/// Bytes that wait in a temporary file, and so in the system's cache for as long as that has room.
class Spool {
 public:
  struct Place {
    uint64_t offset;
    uint64_t size;
  };

  Place add(std::string_view bytes) {
    file_.write(bytes);
    end_ += bytes.size();
    return {end_ - bytes.size(), bytes.size()};
  }
  /// Valid until the next call.
  std::string_view get(Place place) {
    file_.read_at(place.offset, {scratch(bytes_, place.size), place.size});
    return {bytes_.data(), bytes_.size()};
  }

 private:
  File file_ = File::temporary();
  uint64_t end_ = 0;
  Buffer<char> bytes_;
};

}  // namespace schuss
