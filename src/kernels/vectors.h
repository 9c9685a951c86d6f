#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace schuss::kernels {

/// Long sums are carried in doubles.
double dot(std::span<const float> x, std::span<const float> y);
double sum(std::span<const float> x);
/// y += a x
void add_scaled(float a, std::span<const float> x, std::span<float> y);

void sort(std::span<uint64_t> keys);
void sort(std::span<float> values);

/// An integer that sorts as the float does.
inline uint32_t sort_key(float value) {
  const auto bits = std::bit_cast<uint32_t>(value + 0.0F);
  return bits ^ ((0 - (bits >> 31)) | 0x80000000);
}

}  // namespace schuss::kernels
