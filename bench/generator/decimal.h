#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace schuss::bench {

// A number exactly as it is printed: units / 10^places.
class Decimal {
 public:
  Decimal() = default;
  Decimal(double value, size_t places) : units_(std::llrint(value * kPowersOfTen.at(places))), places_(places) {}

  [[nodiscard]] int64_t units() const { return units_; }
  [[nodiscard]] size_t places() const { return places_; }
  [[nodiscard]] double value() const { return static_cast<double>(units_) / kPowersOfTen.at(places_); }

 private:
  static constexpr std::array kPowersOfTen = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};

  int64_t units_ = 0;
  size_t places_ = 0;
};

}  // namespace schuss::bench
