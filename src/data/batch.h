#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "kernels/rows.h"

namespace schuss {

/// Owns rows of features. An array that is left empty is null in rows().
struct Batch {
  size_t count = 0;
  size_t columns = 0;
  Buffer<float> dense;
  Buffer<uint32_t> starts;
  Buffer<uint32_t> slots;
  Buffer<float> values;
  Buffer<float> labels;
  Buffer<float> weights;
  Buffer<float> offsets;

  size_t stride() const { return round_up(columns, kernels::kLanes); }
  kernels::Rows rows() const {
    const auto data = [](const auto& items) { return items.empty() ? nullptr : items.data(); };
    return {count,        columns,      stride(),      dense.data(),  data(starts),
            slots.data(), data(values), labels.data(), data(weights), data(offsets)};
  }

  /// The rows must have the same columns, and a sparse block if these have one.
  void append(const kernels::Rows& more);
  void clear();

  void serialize(auto& archive) { archive(count, columns, dense, starts, slots, values, labels, weights, offsets); }
};

}  // namespace schuss
