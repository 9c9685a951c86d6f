#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace schuss::kernels {

/// Dense rows and rows of scores are padded to a multiple of this many floats.
inline constexpr size_t kLanes = 8;
/// Floats in a row of scores. Many classes get up to an eighth to spare, so that a stream which meets them one by one
/// widens its table in linear time. The odd vector keeps rows from sharing their sets of the cache.
constexpr size_t width_for(size_t outputs) {
  if (outputs <= kLanes) return outputs == 1 ? 1 : kLanes;
  size_t step = kLanes;
  while (16 * step < outputs - kLanes) step *= 2;
  return kLanes + (outputs - kLanes + step - 1) / step * step;
}
/// Kernels fetch weights this many sparse entries ahead, so `slots` must go on that far with valid ones.
inline constexpr size_t kLookAhead = 96;

/// Read-only rows of features: a dense block, whose last column is 1 for the intercept, and a sparse block.
struct Rows {
  size_t count = 0;
  size_t columns = 0;
  size_t stride = 0;
  const float* dense = nullptr;
  const uint32_t* starts = nullptr;  ///< Row r has the entries from starts[r] to starts[r + 1]. Null without any.
  const uint32_t* slots = nullptr;
  const float* values = nullptr;  ///< Null when all are 1.
  const float* labels = nullptr;
  const float* weights = nullptr;  ///< Null when all are 1.
  const float* offsets = nullptr;  ///< Added to the score. Null when all are 0.

  Rows slice(size_t first, size_t rows) const {
    const auto skip = [first](auto* items) { return items != nullptr ? items + first : nullptr; };
    return {rows,  columns, stride,       dense + first * stride, skip(starts),
            slots, values,  skip(labels), skip(weights),          skip(offsets)};
  }
  float weight(size_t row) const { return weights != nullptr ? weights[row] : 1.0F; }
  float value(size_t entry) const { return values != nullptr ? values[entry] : 1.0F; }
  std::span<const uint32_t> all_slots() const {
    return starts != nullptr ? std::span(slots + starts[0], slots + starts[count]) : std::span<const uint32_t>();
  }
};

/// The weights of a linear model, or anything of their shape. Each feature has `width` floats: one, or one for each
/// class and padding. Optimiser state lies in further planes: after the whole dense block, and after each sparse
/// weight, so that one cache line serves both.
template <class Float>
struct Table {
  Float* dense;   ///< [plane][column][width]
  Float* sparse;  ///< [slot][plane][width]
  size_t width;
  size_t planes;

  Float* slot(size_t index) const { return sparse + index * planes * width; }
  Table<const float> view() const { return {dense, sparse, width, planes}; }
};

/// In a factorisation machine, each feature has a block of floats for each output, in two padded halves:
///   weight, left factors | 0, right factors
struct Factors {
  size_t rank;
  size_t half;
};

}  // namespace schuss::kernels
