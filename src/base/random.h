#pragma once

#include <cstdint>
#include <span>
#include <utility>

namespace schuss {

/// The SplitMix64 finaliser: a bijection in which every output bit depends on every input bit.
constexpr uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Seeded random numbers. Unlike the standard distributions, they are the same with every compiler.
class Random {
 public:
  /// Different streams of one seed are independent.
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(mix(mix(seed + kGolden) + stream)) {}

  uint64_t next() { return mix(state_ += kGolden); }
  /// The number at any position, without the ones before it.
  uint64_t at(uint64_t position) const { return mix(state_ + (position + 1) * kGolden); }
  uint32_t below(uint32_t bound) { return static_cast<uint32_t>(((next() >> 32) * bound) >> 32); }

  template <class T>
  void shuffle(std::span<T> items) {
    for (auto left = static_cast<uint32_t>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  static constexpr uint64_t kGolden = 0x9e3779b97f4a7c15;
  uint64_t state_;
};

}  // namespace schuss
