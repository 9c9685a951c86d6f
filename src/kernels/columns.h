#pragma once

// Work on the numeric columns of records: rows of 32-bit words in which the numbers are floats and NaN is missing.

#include <cstddef>
#include <cstdint>
#include <span>

namespace schuss::kernels {

using Records = std::span<const uint32_t* const>;

/// z = (clamp(x, low, high) - centre) * factor. Each array is padded with zeros to a multiple of kLanes.
struct ColumnTransform {
  size_t first_word;
  size_t columns;
  const float* low;
  const float* high;
  const float* centre;
  const float* factor;
};

/// Fills rows of `stride` floats: each z or 0 for a missing value, a flag for each of the `indicators` that tells
/// whether that column is missing, a 1, and zeros up to a multiple of kLanes.
void standardise(Records records, const ColumnTransform& transform, std::span<const uint32_t> indicators, float* rows,
                 size_t stride);

/// Columns of clamp((x - start) * steepness, 0, 1) - mean, or 0 for a missing x. The arrays must lie in Buffers.
struct Ramps {
  /// Neighbouring ramps of one number.
  struct Group {
    uint32_t number;
    uint32_t ramps;
  };

  size_t first_word;
  size_t first_column;
  std::span<const Group> groups;
  const float* start;
  const float* steepness;
  const float* mean;
};

/// Overwrites each row from the first column on: with the ramps, a 1, and zeros. The rows must lie in a Buffer.
void add_ramps(Records records, const Ramps& ramps, float* rows, size_t stride);

/// The position of the first value larger in size than `limit`, or `count`.
size_t first_beyond(const float* values, size_t count, float limit);

/// Multiplies values[i] by factors[slots[i]], or by the last factor for a later slot. Stops before the first product
/// that is larger in size than `limit`, and returns its position, or the number of values.
size_t scale_by_slot(const uint32_t* slots, std::span<float> values, std::span<const float> factors, float limit);

/// The size of the largest value, as bits, among the entries that follow the fixed words of each record.
uint32_t largest_entry(Records records, size_t fixed_words);

/// The position of the first float whose size, as bits, is above bounds[slots[i]], or `count`. The last bound serves
/// all later slots. Both arrays must lie in Buffers.
size_t first_above_own(const uint32_t* slots, const uint32_t* floats, size_t count, std::span<const uint32_t> bounds);

/// Weighted sums over the values that are present. Each array is padded to a multiple of kLanes.
struct ColumnSums {
  double* weight;
  double* sum;
  double* squares;
  double* low;
  double* high;
};

/// `weights` may be null.
void add_to_sums(Records records, size_t first_word, size_t columns, const float* weights, const ColumnSums& sums);

}  // namespace schuss::kernels
