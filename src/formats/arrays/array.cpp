#include "formats/arrays/array.h"

#include <cctz/time_zone.h>
#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

constexpr size_t kKeyBytes = 16;  // that token_key() reads

double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

/// A little-endian integer of 4, 8, 16 or 32 bytes.
double from_wide_integer(const char* bytes, ptrdiff_t size) {
  if (size == 4) return load<int32_t>(bytes);
  if (size == 8) return static_cast<double>(load<int64_t>(bytes));
  const auto low = load<__int128_t>(bytes);
  const auto high = size == 16 ? 0 : load<__int128_t>(bytes + 16) + (low < 0 ? 1 : 0);
  return std::ldexp(static_cast<double>(high), 128) + static_cast<double>(low);
}

template <class T>
std::string_view spell_number(T value, std::string& space) {
  space.resize(32);
  char* end = space.data();
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isnan(value)) end = fmt::format_to(end, FMT_COMPILE("{}"), value + T{0});  // -0 is 0
  } else {
    end = fmt::format_to(end, FMT_COMPILE("{}"), value);
  }
  return {space.data(), end};
}

}  // namespace

Array Array::of(const Matrix& matrix, size_t column) {
  return {.kind = Kind::kNumbers,
          .type = matrix.type,
          .values = static_cast<const char*>(matrix.values) + static_cast<ptrdiff_t>(column) * matrix.column_stride,
          .stride = matrix.row_stride,
          .rows = matrix.rows};
}

void Array::read_stored_numbers(size_t first, std::span<double> numbers) const {
  with_type(type, [numbers, from = at(first), step = stride]<class T>(T) {
    if (step == sizeof(T)) {  // apart, so that it takes vectors
      for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(load<T>(from + i * sizeof(T)));
      return;
    }
    for (ptrdiff_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = static_cast<double>(load<T>(from + i * step));
  });
}

void Array::read_numbers(size_t first, std::span<double> numbers) const {
  const auto each = [&](const auto& value_of) {
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = value_of(first + i);
  };
  if (kind == Kind::kNumbers || kind == Kind::kInstants) {
    read_stored_numbers(first, numbers);
  } else if (kind == Kind::kBits) {
    each([&](size_t row) { return bit(values, row) ? 1.0 : 0.0; });
  } else if (kind == Kind::kHalves) {
    each([&](size_t row) { return from_half(load<uint16_t>(at(row))); });
  } else if (kind == Kind::kDecimals) {
    each([&](size_t row) { return from_wide_integer(at(row), stride); });
  } else {
    each([&](size_t row) {
      size_t code = SIZE_MAX;
      if (kind == Kind::kCodes) read_codes(row, {&code, 1});
      return code == SIZE_MAX ? NAN : levels->number(code);
    });
    return;
  }
  for (size_t i = 0; i < numbers.size() && divisor != 1; ++i) numbers[i] /= divisor;
  for (size_t i = 0; i < numbers.size() && validity != nullptr; ++i) {
    // As integers, since nulls come at random and a branch would often be mispredicted.
    const uint64_t null = bit(validity, first + i) ? 0 : std::bit_cast<uint64_t>(double{NAN});
    numbers[i] = std::bit_cast<double>(std::bit_cast<uint64_t>(numbers[i]) | null);
  }
  for (size_t i = 0; i < numbers.size() && zone != nullptr; ++i) {
    if (!(std::abs(numbers[i]) < 1e15)) continue;
    const cctz::seconds since_1970(static_cast<int64_t>(std::floor(numbers[i])));
    numbers[i] += zone->lookup(cctz::time_point<cctz::seconds>(since_1970)).offset;
  }
}

double Array::number(size_t row) const {
  double value = 0;
  read_numbers(row, {&value, 1});
  return value;
}

std::optional<kernels::ForeignColumn> Array::floats(size_t first) const {
  const ptrdiff_t size = type == NumberType::kFloat64   ? sizeof(double)
                         : type == NumberType::kFloat32 ? sizeof(float)
                                                        : 0;
  if (kind != Kind::kNumbers || size == 0 || stride != size || validity != nullptr ||
      reinterpret_cast<intptr_t>(values) % size != 0)
    return std::nullopt;
  return kernels::ForeignColumn{at(first), type == NumberType::kFloat64};
}

void Array::read_codes(size_t first, std::span<size_t> codes) const {
  with_type(type, [&]<class T>(T) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): they are numbers
    for (size_t i = 0; i < codes.size(); ++i) codes[i] = static_cast<size_t>(load<T>(at(first + i)));
  });
  for (size_t i = 0; i < codes.size(); ++i) {
    if (is_null(first + i)) {
      codes[i] = SIZE_MAX;
    } else if (codes[i] >= levels->rows) {
      fail("a column of categories has the code {}, but only {}", static_cast<int64_t>(codes[i]),
           counted(levels->rows, "level"));
    }
  }
}

size_t Array::text_offset(size_t row) const {
  return static_cast<size_t>(stride == 4 ? load<int32_t>(at(row)) : load<int64_t>(at(row)));
}

/// Not for a null.
std::string_view Array::text(size_t row) const {
  std::string_view cell;
  if (kind == Kind::kText) {
    cell = {static_cast<const char*>(texts[0]) + text_offset(row), text_offset(row + 1) - text_offset(row)};
  } else if (kind == Kind::kTextViews) {
    // A length, and then either up to 12 bytes, or 4 of them, the number of a buffer and an offset in it.
    const char* view = at(row);
    const auto size = load<uint32_t>(view);
    cell = {
        size <= 12 ? view + 4 : static_cast<const char*>(texts[load<uint32_t>(view + 8)]) + load<uint32_t>(view + 12),
        size};
  } else {
    cell = {at(row), static_cast<size_t>(stride)};
  }
  const bool may_have_blanks = !cell.empty() && std::min<uint8_t>(cell.front(), cell.back()) <= ' ';
  return may_have_blanks && !is_exact ? trim(cell) : cell;
}

std::string_view Array::spell(size_t row, std::string& space) const {
  if (is_null(row) || kind == Kind::kUnusable) return {};
  if (kind == Kind::kCodes) {
    size_t code = 0;
    read_codes(row, {&code, 1});
    return levels->spell(code, space);
  }
  if (holds_text()) return text(row);
  if (kind == Kind::kBits) return bit(values, row) ? "true" : "false";
  if (kind == Kind::kInstants && std::abs(number(row)) < 1e15) {
    const cctz::time_point<cctz::seconds> local(cctz::seconds(static_cast<int64_t>(std::floor(number(row)))));
    return space =
               cctz::format(format.starts_with("td") ? "%Y-%m-%d" : "%Y-%m-%d %H:%M:%S", local, cctz::utc_time_zone());
  }
  if (kind != Kind::kNumbers || divisor != 1) return spell_number(number(row), space);
  return with_type(type, [&]<class T>(T) { return spell_number(load<T>(at(row)), space); });
}

void Array::read_cells(size_t first, std::span<std::string_view> cells, Buffer<char>& space) const {
  constexpr size_t kRoom = 32;  // for any cell that is not the array's own text
  char* free = scratch(space, cells.size() * kRoom);
  const auto copy = [&](std::string_view cell) {
    const size_t size = cell.copy(free, kRoom);
    return std::string_view(std::exchange(free, free + kRoom), size);
  };
  if (kind != Kind::kText && kind != Kind::kTextViews) {
    std::string spelling;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string_view cell = spell(first + i, spelling);
      cells[i] = cell.size() > kKeyBytes && holds_text() ? cell : copy(cell);
    }
    return;
  }
  const Array array = *this;  // a copy, which the stores below cannot alias
  const char* start = kind == Kind::kText ? static_cast<const char*>(texts[0]) : at(0);
  const size_t size = kind == Kind::kText ? text_offset(rows) : rows * static_cast<size_t>(stride);
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string_view cell = array.is_null(first + i) ? std::string_view() : array.text(first + i);
    const uintptr_t place = reinterpret_cast<uintptr_t>(cell.data()) - reinterpret_cast<uintptr_t>(start);
    cells[i] = (place < size && place + kKeyBytes <= size) || cell.size() >= kKeyBytes ? cell : copy(cell);
  }
}

std::optional<kernels::ForeignRows> ArrayBatch::float_rows(size_t first_row, size_t count, size_t first_column,
                                                           size_t width) const {
  const bool are_doubles = matrix.type == NumberType::kFloat64 && matrix.column_stride == sizeof(double);
  const bool are_floats = matrix.type == NumberType::kFloat32 && matrix.column_stride == sizeof(float);
  if (first_column + width > matrix.columns || !(are_doubles || are_floats)) return std::nullopt;
  if ((reinterpret_cast<intptr_t>(matrix.values) | matrix.row_stride) % matrix.column_stride != 0) return std::nullopt;
  const char* first = Array::of(matrix, first_column).values + static_cast<ptrdiff_t>(first_row) * matrix.row_stride;
  return kernels::ForeignRows{first, matrix.row_stride, count, are_doubles};
}

size_t ArrayBatch::sparse_start(size_t row) const {
  const char* start = static_cast<const char*>(sparse->starts.values) + row * sparse->starts.row_stride;
  return static_cast<size_t>(sparse->starts.row_stride == 4 ? load<int32_t>(start) : load<int64_t>(start));
}

TextLevels::TextLevels(std::span<const std::string> texts, bool is_exact) {
  for (const std::string& text : texts) offsets_.push_back(std::ssize(bytes_ += text));
  texts_ = bytes_.data();
  array_ = {.kind = Array::Kind::kText,
            .is_exact = is_exact,
            .values = reinterpret_cast<const char*>(offsets_.data()),
            .stride = sizeof(int64_t),
            .rows = texts.size(),
            .texts = &texts_};
}

}  // namespace schuss
