#pragma once

#include <cstddef>

namespace schuss::cuda {

/// A pass is cut only at multiples of this many rows.
inline constexpr size_t kCutRows = 256;

__host__ __device__ constexpr size_t divide_up(size_t count, size_t each) { return (count + each - 1) / each; }

/// A stretch of a pass, in the GPU's memory.
struct DeviceRows {
  size_t first;  ///< Its place in the pass.
  size_t count;
  size_t columns;
  size_t stride;
  const float* values;
  const float* labels;
  const float* weights;  ///< Null when all are 1.

  DeviceRows slice(size_t skipped, size_t rows) const {
    const float* later_weights = weights != nullptr ? weights + skipped : nullptr;
    return {first + skipped, rows, columns, stride, values + skipped * stride, labels + skipped, later_weights};
  }
  __device__ float weight(size_t row) const { return weights != nullptr ? weights[row] : 1.0F; }

  /// Tiles of rows are dealt to the hands in turn, counting from the start of the pass. So each hand adds the same
  /// rows in the same order wherever the pass is cut. Returns the first row of this stretch that the hand gets.
  __device__ size_t first_dealt(size_t hand, size_t hands, size_t tile_rows) const {
    return (hand + hands - first / tile_rows % hands) % hands * tile_rows;
  }
};

}  // namespace schuss::cuda
