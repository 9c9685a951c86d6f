#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "kernels/rows.h"
#include "model/shape.h"

namespace schuss {

/// The weights of a model as one vector, the dense block first. Gradients have the same form.
struct Weights {
  Shape shape;
  Buffer<float> values;

  Weights() = default;
  explicit Weights(const Shape& of_shape) : shape(of_shape), values(zeros<float>(of_shape.size())) {}

  kernels::Table<float> table() { return {values.data(), values.data() + shape.dense_size(), shape.width, 1}; }
  kernels::Table<const float> view() const {
    return {values.data(), values.data() + shape.dense_size(), shape.width, 1};
  }
  void set_intercepts(std::span<const float> scores);
  bool is_finite() const;

  /// New slots are zero.
  void extend(size_t slots);
  /// Output k becomes the old output order[k]. For a single output, swapping two classes changes its sign.
  void reorder_classes(const std::vector<size_t>& order);

  /// Zeros take one bit each, since a hashed table is often nearly empty.
  void serialize(auto& archive) {
    Buffer<uint64_t> present;
    Buffer<float> non_zeros;
    constexpr bool kLoading = std::remove_reference_t<decltype(archive)>::kLoading;
    if constexpr (!kLoading) compress(present, non_zeros);
    archive(shape, present, non_zeros);
    if constexpr (kLoading) expand(present, non_zeros);
  }

 private:
  void compress(Buffer<uint64_t>& present, Buffer<float>& non_zeros) const;
  void expand(const Buffer<uint64_t>& present, const Buffer<float>& non_zeros);
};

}  // namespace schuss
