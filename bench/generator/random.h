#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace schuss::bench {

// SplitMix64. The distributions are written out because those of <random> differ between standard libraries.
class Random {
 public:
  // Scrambling the seed keeps the streams of neighbouring seeds unrelated.
  explicit Random(uint64_t seed) : state_(scramble(seed)) {}

  uint64_t bits() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  // In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + ((high - low) * uniform()); }

  bool chance(double probability) { return uniform() < probability; }

  // Box-Muller.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  // A rank in [0, levels) with P(k) = log((k + 2) / (k + 1)) / log(levels + 1): Zipf's law, with no table.
  uint32_t zipf(uint32_t levels) {
    return std::min(static_cast<uint32_t>(std::pow(levels + 1.0, uniform())), levels) - 1;
  }

 private:
  static uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  uint64_t state_;
};

}  // namespace schuss::bench
