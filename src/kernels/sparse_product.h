// A rectified unit is off for most rows, and then has no slope. A layer's gradient A' D can skip those zeros of D.

#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "kernels/matrix.h"

namespace schuss::kernels {

/// The non-zeros of each column of a matrix of few rows.
struct SparseColumns {
  static constexpr size_t kMostRows = 160;  ///< A strip of that many fills the first-level cache.
  static constexpr size_t kStrip = 64;      ///< The most columns of A in one product.

  size_t columns = 0;
  Buffer<uint32_t> starts;
  Buffer<uint32_t> rows;  ///< Times kStrip.
  Buffer<float> values;
  Buffer<float> transposed;

  size_t non_zeros() const { return starts[columns]; }
};

/// `width` must be a multiple of kLanes.
void list_non_zeros(const float* matrix, size_t rows, size_t width, SparseColumns& listed);

/// Writes a' d, for a strip `a` with neighbouring columns. `product` must have room for kStrip rows.
void multiply_transposed(const Matrix& a, const SparseColumns& d, Buffer<float>& room, float* product);

}  // namespace schuss::kernels
