#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/arrays/array.h"

namespace schuss {

/// Where pandas keeps an index that has no name. It is no part of the data.
inline bool is_unnamed_index(std::string_view column) { return column.starts_with("__index_level_"); }

/// Turns a stream of record batches in Arrow's C interface into views.
class ArrowReader {
 public:
  /// Takes the stream over, even if it throws. Messages call it by `name`.
  ArrowReader(ArrowArrayStream* stream, std::string name);
  ArrowReader(const ArrowReader&) = delete;
  ArrowReader& operator=(const ArrowReader&) = delete;
  ~ArrowReader();

  std::vector<std::string> names() const;
  /// Null at the end. A batch may outlive the reader.
  std::shared_ptr<ArrayBatch> next();

 private:
  struct Stream;
  struct Types;

  void check(int status) const;

  std::string name_;
  std::unique_ptr<Stream> stream_;
  std::shared_ptr<Types> types_;
};

}  // namespace schuss
