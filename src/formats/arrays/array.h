#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "kernels/foreign.h"
#include "schuss/arrays.h"

namespace cctz {
class time_zone;  // NOLINT(readability-identifier-naming)
}

namespace schuss {

/// Calls visit(T{}) with the C++ type of a number.
decltype(auto) with_type(NumberType type, const auto& visit) {
  switch (type) {
    case NumberType::kFloat32:
      return visit(float{});
    case NumberType::kInt8:
      return visit(int8_t{});
    case NumberType::kInt16:
      return visit(int16_t{});
    case NumberType::kInt32:
      return visit(int32_t{});
    case NumberType::kInt64:
      return visit(int64_t{});
    case NumberType::kUint8:
      return visit(uint8_t{});
    case NumberType::kUint16:
      return visit(uint16_t{});
    case NumberType::kUint32:
      return visit(uint32_t{});
    case NumberType::kUint64:
      return visit(uint64_t{});
    default:
      return visit(double{});
  }
}

/// Users' arrays need not be aligned.
template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// A view of one column in any of the layouts of NumPy and Arrow.
struct Array {
  enum class Kind : uint8_t {
    kNulls,
    kNumbers,
    kHalves,
    kDecimals,  ///< Signed integers of `stride` bytes.
    kBits,
    kInstants,
    kText,       ///< `values` are the offsets of each cell in texts[0].
    kTextViews,  ///< `values` are Arrow's views of 16 bytes.
    kFixedText,
    kCodes,  ///< `values` are indices into `levels`.
    kUnusable,
  };

  Kind kind = Kind::kNulls;
  NumberType type = NumberType::kFloat64;  ///< Of `values`.
  bool is_exact = false;                   ///< Text keeps its blanks, and none of it means a missing value.
  bool is_partition = false;               ///< From the name of a folder, which does not tell text from numbers.
  const char* values = nullptr;
  ptrdiff_t stride = 0;
  size_t offset = 0;  ///< Of row 0, in `values` and in `validity`.
  size_t rows = 0;
  const uint8_t* validity = nullptr;
  const void* const* texts = nullptr;
  const Array* levels = nullptr;
  double divisor = 1;                     ///< Gives decimals their scale, and times in seconds.
  const cctz::time_zone* zone = nullptr;  ///< Of instants that are kept in UTC.
  std::string_view format;                ///< Arrow's name of the type.

  static Array of(const Matrix& matrix, size_t column = 0);

  /// That of the levels, for codes.
  Kind value_kind() const { return kind == Kind::kCodes ? levels->kind : kind; }
  bool holds_text() const { return value_kind() >= Kind::kText && value_kind() <= Kind::kFixedText; }
  bool is_null(size_t row) const { return kind == Kind::kNulls || (validity != nullptr && !bit(validity, row)); }

  /// NaN for a null. An instant is in seconds on its local clock. Not for text.
  void read_numbers(size_t first, std::span<double> numbers) const;
  double number(size_t row) const;
  /// The values from a row on, if they are floats or doubles side by side and none is null.
  std::optional<kernels::ForeignColumn> floats(size_t first) const;
  /// SIZE_MAX for a null. Throws for a code without a level.
  void read_codes(size_t first, std::span<size_t> codes) const;
  /// Any value as a cell of CSV would have it, and empty for a null. It may lie in `space`.
  std::string_view spell(size_t row, std::string& space) const;
  /// The same for many rows. Each cell can be read for 16 bytes, as token_key() needs.
  void read_cells(size_t first, std::span<std::string_view> cells, Buffer<char>& space) const;

 private:
  bool bit(const void* bits, size_t row) const {
    return (static_cast<const uint8_t*>(bits)[(offset + row) / 8] >> ((offset + row) % 8) & 1) != 0;
  }
  const char* at(size_t row) const { return values + static_cast<ptrdiff_t>(offset + row) * stride; }
  size_t text_offset(size_t row) const;
  std::string_view text(size_t row) const;
  void read_stored_numbers(size_t first, std::span<double> numbers) const;
};

/// Rows of a table or of a sparse matrix.
struct ArrayBatch {
  size_t rows = 0;
  Matrix matrix;               ///< The first columns, if there are any.
  std::vector<Array> columns;  ///< The rest. Labels that were given apart come last.
  std::optional<SparseMatrix> sparse;
  std::optional<Array> weights;
  std::shared_ptr<const void> owner;

  Array column(size_t position) const {
    return position < matrix.columns ? Array::of(matrix, position) : columns[position - matrix.columns];
  }
  /// Part of the matrix, if it has floats or doubles that lie row by row.
  std::optional<kernels::ForeignRows> float_rows(size_t first_row, size_t count, size_t first_column,
                                                 size_t width) const;
  /// Where a row of the sparse matrix starts.
  size_t sparse_start(size_t row) const;
};

/// Owns some text, as an Array.
class TextLevels {
 public:
  TextLevels(std::span<const std::string> texts, bool is_exact);
  TextLevels(const TextLevels&) = delete;
  TextLevels& operator=(const TextLevels&) = delete;

  const Array& array() const { return array_; }

 private:
  std::string bytes_;
  std::vector<int64_t> offsets_{0};
  const void* texts_;
  Array array_;
};

}  // namespace schuss
