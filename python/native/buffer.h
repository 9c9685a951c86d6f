#pragma once

#include <optional>

#include "native/bindings.h"
#include "schuss/arrays.h"

namespace schuss::python {

/// The memory of an array of one or two dimensions, held for as long as this lives. It needs the GIL to end.
class HeldArray {
 public:
  explicit HeldArray(nb::handle array);
  HeldArray(const HeldArray&) = delete;
  HeldArray& operator=(const HeldArray&) = delete;
  ~HeldArray() { PyBuffer_Release(&buffer_); }

  int dimensions() const { return buffer_.ndim; }
  /// Empty unless it holds numbers of a type that schuss reads.
  std::optional<Matrix> try_matrix() const;
  Matrix matrix() const;

 private:
  Py_buffer buffer_{};
};

}  // namespace schuss::python
