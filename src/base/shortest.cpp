#include "base/shortest.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace schuss {
namespace {

/// digits * 10^(exponent - 8)
struct NineDigits {
  uint32_t digits;
  int exponent;
};

/// A double has digits to spare for this, which makes it some times as fast as the general way.
NineDigits roundest_decimal(float size) {
  static constexpr auto kPowers = [] {
    std::array<double, 41> powers{1};
    for (size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
    return powers;
  }();
  constexpr uint32_t kExponentBits = 0x7f800000;
  const uint32_t binade = std::bit_cast<uint32_t>(size) & kExponentBits;
  int exponent = ((static_cast<int>(binade >> 23) - 127) * 1233) >> 12;  // times log10(2)
  exponent += size * kPowers[static_cast<size_t>(8 - exponent)] >= 1e9 ? 1 : 0;
  const double power = kPowers[static_cast<size_t>(8 - exponent)];
  const double scaled = size * power;
  const double reach = std::bit_cast<float>(binade) * 0x1p-24 * power - 1e-5;  // just under half the gap between floats

  const auto nearest = [](double x) { return static_cast<uint32_t>(std::bit_cast<uint64_t>(x + 0x1p52)); };
  uint32_t digits = nearest(scaled);
  for (const uint32_t step : {10U, 100U, 1000U}) {  // the reach is under 60, so a rounder one is the last of these too
    const uint32_t rounder = nearest(scaled * (1.0 / step)) * step;
    digits ^= (digits ^ rounder) & (0U - static_cast<uint32_t>(std::abs(rounder - scaled) < reach));
  }
  return digits < 1'000'000'000 ? NineDigits{digits, exponent} : NineDigits{digits / 10, exponent + 1};
}

/// One digit to a byte, the first in the lowest.
uint64_t spread_eight_digits(uint32_t number) {
  const uint64_t fours = number / 10000 | uint64_t{number % 10000} << 32;
  const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
  return tens | (pairs - 10 * tens) << 8;
}

}  // namespace

char* write_shortest(double value, char* out) { return fmt::format_to(out, FMT_COMPILE("{}"), value); }

char* write_shortest(float value, char* out) {
  const float size = std::abs(value);
  const bool is_power_of_two = std::bit_cast<uint32_t>(size) << 9 == 0;  // whose lower neighbour is nearer
  if (!(size > 1e-30F && size < 1e7F) || is_power_of_two) return fmt::format_to(out, FMT_COMPILE("{}"), value);
  *out = '-';
  out += value < 0 ? 1 : 0;
  const auto [digits, exponent] = roundest_decimal(size);
  const auto first = static_cast<char>('0' + digits / 100'000'000);
  const uint64_t spread = spread_eight_digits(digits % 100'000'000);
  const int more = 8 - std::countl_zero(spread) / 8;  // without the last zeros
  const uint64_t rest = spread | 0x3030303030303030;
  const auto put = [](char* at, uint64_t characters) { std::memcpy(at, &characters, sizeof characters); };
  if (exponent < 0 && exponent >= -4) {
    put(out, 0x3030303030302e30);  // 0.000000
    out[1 - exponent] = first;
    put(out + 2 - exponent, rest);
    return out + 2 - exponent + more;
  }
  const int before_point = std::max(exponent, 0);  // of the rest
  out[0] = first;
  put(out + 1, rest);
  out += 1 + before_point;
  *out = '.';
  put(out + 1, rest >> 8 * before_point);
  out += more > before_point ? 1 + more - before_point : 0;
  if (exponent >= 0) return out;
  const std::array tail = {'e', '-', static_cast<char>('0' - exponent / 10), static_cast<char>('0' - exponent % 10)};
  std::memcpy(out, tail.data(), tail.size());
  return out + tail.size();
}

}  // namespace schuss
