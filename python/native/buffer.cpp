#include "native/buffer.h"

#include <bit>

namespace schuss::python {

HeldArray::HeldArray(nb::handle array) {
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) PyErr_Clear();
}

std::optional<Matrix> HeldArray::try_matrix() const {
  if (buffer_.obj == nullptr || buffer_.ndim < 1 || buffer_.ndim > 2) return std::nullopt;
  std::string_view format = buffer_.format;  // as in Python's module struct
  if (format.starts_with('=') || format.starts_with('<')) format.remove_prefix(1);
  if (format.size() != 1) return std::nullopt;
  const auto sized = [&](NumberType narrowest) {
    return static_cast<NumberType>(static_cast<int>(narrowest) +
                                   std::countr_zero(static_cast<size_t>(buffer_.itemsize)));
  };
  Matrix matrix{.values = buffer_.buf,
                .rows = static_cast<size_t>(buffer_.shape[0]),
                .columns = 1,
                .row_stride = buffer_.strides[0]};
  if (format == "d" || format == "f") {
    matrix.type = format == "d" ? NumberType::kFloat64 : NumberType::kFloat32;
  } else if (format.find_first_of("bhilq") == 0) {
    matrix.type = sized(NumberType::kInt8);
  } else if (format.find_first_of("?BHILQ") == 0) {
    matrix.type = sized(NumberType::kUint8);
  } else {
    return std::nullopt;
  }
  if (buffer_.ndim == 2) matrix.columns = static_cast<size_t>(buffer_.shape[1]);
  // NumPy gives any stride to a dimension of size 1.
  matrix.column_stride = matrix.columns > 1 ? buffer_.strides[1] : buffer_.itemsize;
  if (matrix.rows <= 1) matrix.row_stride = buffer_.itemsize * static_cast<ptrdiff_t>(matrix.columns);
  return matrix;
}

Matrix HeldArray::matrix() const {
  const std::optional<Matrix> found = try_matrix();
  if (!found) throw nb::type_error("expected an array of numbers with one or two dimensions");
  return *found;
}

}  // namespace schuss::python
