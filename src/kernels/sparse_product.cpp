#include "kernels/sparse_product.h"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sparse_product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t kStrip = SparseColumns::kStrip;

/// Of four rows and four columns.
HWY_INLINE void transpose_square(const float* from, size_t from_step, float* to, size_t to_step) {
#if HWY_TARGET == HWY_SCALAR
  for (size_t i = 0; i < 16; ++i) to[i / 4 * to_step + i % 4] = from[i % 4 * from_step + i / 4];
#else
  const hn::Full128<float> d;
  const auto row = [&](size_t i) HWY_ATTR { return hn::LoadU(d, from + i * from_step); };
  const auto low_even = hn::InterleaveLower(d, row(0), row(2));
  const auto low_odd = hn::InterleaveLower(d, row(1), row(3));
  const auto high_even = hn::InterleaveUpper(d, row(0), row(2));
  const auto high_odd = hn::InterleaveUpper(d, row(1), row(3));
  hn::StoreU(hn::InterleaveLower(d, low_even, low_odd), d, to);
  hn::StoreU(hn::InterleaveUpper(d, low_even, low_odd), d, to + to_step);
  hn::StoreU(hn::InterleaveLower(d, high_even, high_odd), d, to + 2 * to_step);
  hn::StoreU(hn::InterleaveUpper(d, high_even, high_odd), d, to + 3 * to_step);
#endif
}

void list_non_zeros_kernel(const float* matrix, size_t rows, size_t width, SparseColumns& listed) {
  const size_t step = round_up(rows, kLanes);
  float* transposed = scratch(listed.transposed, width * step);
  for (size_t r = 0; r + 4 <= rows; r += 4) {
    for (size_t j = 0; j < width; j += 4)
      transpose_square(matrix + r * width + j, width, transposed + j * step + r, step);
  }
  for (size_t r = rows / 4 * 4; r < rows; ++r) {
    for (size_t j = 0; j < width; ++j) transposed[j * step + r] = matrix[r * width + j];
  }

  listed.columns = width;
  uint32_t* starts = scratch(listed.starts, width + 1);
  uint32_t* places = scratch(listed.rows, width * step);
  float* values = scratch(listed.values, width * step);
  size_t count = 0;
  for (size_t j = 0; j < width; ++j) {
    starts[j] = static_cast<uint32_t>(count);
    // Not CompressStore, whose table GCC copies at every call.
    for (uint32_t r = 0; r < rows; ++r) {
      const float value = transposed[j * step + r];
      places[count] = r * kStrip;
      values[count] = value;
      count += std::bit_cast<uint32_t>(value) << 1 != 0 ? 1 : 0;
    }
  }
  starts[width] = static_cast<uint32_t>(count);
}

HWY_INLINE void sum_column(const float* strip, const SparseColumns& listed, size_t column, size_t inputs, float* sums) {
  constexpr size_t kVectors = 8;
  const Floats d;
  const uint32_t* places = listed.rows.data();
  const float* values = listed.values.data();
  const size_t end = listed.starts[column + 1];
  for (size_t k = 0; k < inputs; k += kVectors * hn::Lanes(d)) {
    FloatVector sum[kVectors];
    for (FloatVector& part : sum) part = hn::Zero(d);
    for (size_t entry = listed.starts[column]; entry < end; ++entry) {
      const FloatVector value = hn::Set(d, values[entry]);
      const float* row = strip + places[entry] + k;
      for (size_t i = 0; i < kVectors; ++i) sum[i] = hn::MulAdd(hn::Load(d, row + i * hn::Lanes(d)), value, sum[i]);
    }
    for (size_t i = 0; i < kVectors; ++i) hn::Store(sum[i], d, sums + k + i * hn::Lanes(d));
  }
}

void multiply_transposed_kernel(const Matrix& a, const SparseColumns& listed, Buffer<float>& room, float* product) {
  constexpr size_t kGroup = 16;  // columns of the product that share a cache line
  float* sums = scratch(room, (kGroup + a.rows) * kStrip);
  float* strip = sums + kGroup * kStrip;
  for (size_t r = 0; r < a.rows; ++r) {
    if (a.columns < kStrip) std::memset(strip + r * kStrip, 0, kStrip * sizeof(float));
    std::memcpy(strip + r * kStrip, a.values + r * a.row_step, a.columns * sizeof(float));
  }
  for (size_t first = 0; first < listed.columns; first += kGroup) {
    const size_t count = HWY_MIN(kGroup, listed.columns - first);
    for (size_t j = 0; j < count; ++j) sum_column(strip, listed, first + j, a.columns, sums + j * kStrip);
    for (size_t i = 0; i < a.columns; i += 4) {
      for (size_t j = 0; j < count; j += 4)
        transpose_square(sums + j * kStrip + i, kStrip, product + i * listed.columns + first + j, listed.columns);
    }
  }
}

}  // namespace
}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(list_non_zeros_kernel);
HWY_EXPORT(multiply_transposed_kernel);

void list_non_zeros(const float* matrix, size_t rows, size_t width, SparseColumns& listed) {
  HWY_DYNAMIC_DISPATCH(list_non_zeros_kernel)(matrix, rows, width, listed);
}

void multiply_transposed(const Matrix& a, const SparseColumns& d, Buffer<float>& room, float* product) {
  HWY_DYNAMIC_DISPATCH(multiply_transposed_kernel)(a, d, room, product);
}

}  // namespace schuss::kernels
#endif
