#pragma once

#include <cstddef>

namespace schuss::kernels {

/// A matrix that is only read, with the distances between its rows and between its columns.
struct Matrix {
  const float* values;
  size_t rows;
  size_t columns;
  size_t row_step;
  size_t column_step = 1;

  Matrix strip(size_t first, size_t count) const {
    return {values + first * column_step, rows, count, row_step, column_step};
  }
  Matrix transposed() const { return {values, columns, rows, column_step, row_step}; }
};

enum class Result : bool { kReplaces, kIsAdded };

/// The product a b, into rows of b.columns floats. It runs on the calling thread alone.
void multiply(const Matrix& a, const Matrix& b, Result result, float* product);

/// x <- max(x, 0). NaN stays. In these three, counts are multiples of kLanes.
void rectify(float* values, size_t count);
/// Clears each slope whose unit has the activation 0.
void pass_active(const float* activations, float* slopes, size_t count);
/// Adds every row to `sums`.
void add_rows(const float* rows, size_t count, size_t width, float* sums);

}  // namespace schuss::kernels
