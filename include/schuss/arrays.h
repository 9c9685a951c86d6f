#pragma once

// Data from arrays in memory. Nothing is copied, so the arrays must outlive their use.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "schuss/data.h"

struct ArrowArrayStream;

namespace schuss {

enum class NumberType : uint8_t {
  kFloat64,
  kFloat32,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64
};

/// Numbers in any regular layout. NaN is missing.
struct Matrix {
  const void* values = nullptr;
  NumberType type = NumberType::kFloat64;
  size_t rows = 0;
  size_t columns = 0;
  ptrdiff_t row_stride = 0;  ///< In bytes.
  ptrdiff_t column_stride = 0;

  /// Of values that lie row after row.
  static Matrix of(const double* values, size_t rows, size_t columns = 1) {
    return {values, NumberType::kFloat64, rows, columns, static_cast<ptrdiff_t>(8 * columns), 8};
  }
  static Matrix of(const float* values, size_t rows, size_t columns = 1) {
    return {values, NumberType::kFloat32, rows, columns, static_cast<ptrdiff_t>(4 * columns), 4};
  }
};

/// Compressed sparse rows, as SciPy keeps them. Each part is one contiguous column.
struct SparseMatrix {
  Matrix starts;   ///< One more than there are rows, of 32 or 64 bits.
  Matrix indices;  ///< Likewise. Column j is the feature that LIBSVM calls j.
  Matrix values;
};

/// Labels and weights that are kept apart from the features: one column each, with a value for each row.
struct Targets {
  std::optional<Matrix> labels;
  /// If there are any, each label is an index into them. They are taken as they are: "NA" is a class like any other.
  std::vector<std::string> classes;
  std::string name = "label";
  std::optional<Matrix> weights;
};

/// Without names, columns are known by their position.
Data dense_data(const Matrix& features, std::vector<std::string> names = {}, Targets targets = {});
Data sparse_data(const SparseMatrix& features, Targets targets = {});

// These two take over a stream of record batches in Arrow's C interface, and release it.

/// Draws all batches at once, which suits a table that is in memory anyway.
Data arrow_table(ArrowArrayStream* stream, Targets targets = {});
/// Draws batches as they are needed, on any thread, so the rows need not fit in memory. It can be read only once.
Data arrow_stream(ArrowArrayStream* stream, Targets targets = {});

/// Any data, piece by piece: `next` gives a piece each time, on any thread, and nothing at the end. It can be read only
/// once. Several pieces are in use at a time.
Data batch_data(std::function<std::optional<Data>()> next);

}  // namespace schuss
