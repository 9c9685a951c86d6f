#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "generator/random.h"

namespace schuss::bench {

inline constexpr uint64_t kModelSeed = 0x5c4055'5c4055;

// ",x1,x2,...,xN"
inline std::string numbered_columns(std::string_view prefix, size_t count) {
  std::string names;
  for (size_t column = 1; column <= count; ++column) names += fmt::format(",{}{}", prefix, column);
  return names;
}

inline bool draw_class(double log_odds, Random& random) { return random.chance(1 / (1 + std::exp(-log_odds))); }

}  // namespace schuss::bench
