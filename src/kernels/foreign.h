#pragma once

// Work on users' own arrays of floats or doubles, which are aligned for their type but not padded.

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/columns.h"

namespace schuss::kernels {

struct ForeignRows {
  const char* first;
  ptrdiff_t stride;  ///< In bytes.
  size_t rows;
  bool are_doubles;
};

/// Stores each value less its column's origin as a float, with `stride` words from row to row. Returns whether none
/// is larger in size than `limit`.
bool narrow(const ForeignRows& rows, std::span<const double> origins, float limit, uint32_t* words, size_t stride);

/// The same for compressed sparse rows. Indices have 32 bits.
struct SparseRows {
  std::span<const uint32_t> starts;  ///< From 0, with one more than there are rows.
  const char* indices;
  const char* values;
  bool are_doubles;
};

struct SparseExtremes {
  uint32_t highest_index;
  float largest_size;  ///< NaN if a value is.
};

/// Writes records: room for `fixed_words`, the number of entries, each index plus 1, and each value as a float.
SparseExtremes interleave(const SparseRows& rows, size_t fixed_words, uint32_t* words);

/// A whole sparse matrix of 32-bit starts and indices.
struct SparseMatrixView {
  const int32_t* starts;
  const uint32_t* indices;
  const char* values;
  size_t entries;
  bool are_doubles;
  uint32_t highest_slot;  ///< No index gives a higher one, even if the user changes the matrix meanwhile.
};

/// Copies the entries from firsts[r] on to those from starts[r] to starts[r + 1], each index plus 1 as the slot.
/// Writes up to kLanes - 1 beyond the last.
void gather_rows(const SparseMatrixView& matrix, std::span<const uint32_t> firsts, const uint32_t* starts,
                 uint32_t* slots, float* values);

/// A linear model of one output whose features are the plain numbers.
struct PlainModel {
  ColumnTransform transform;
  const double* origins;  ///< Padded with zeros to a multiple of kLanes.
  bool has_origins;
  const float* weights;
  size_t intercept;  ///< Its place among the weights.
  float limit;
};

struct ForeignColumn {
  const char* first;
  bool are_doubles;
};

// These two give the very scores that narrow(), standardise() and score() give in turn, without storing anything in
// between. They return false if a value is missing or beyond the limit.

/// Reads up to kLanes - 1 values past the end of each row.
bool score_rows(const ForeignRows& rows, const PlainModel& model, float* scores);
/// `rows` must be a multiple of kLanes, and `sums` have room for kLanes floats for each.
bool score_columns(std::span<const ForeignColumn> columns, size_t rows, const PlainModel& model, float* sums,
                   float* scores);

}  // namespace schuss::kernels
