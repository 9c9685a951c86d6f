#include "base/shortest.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <string>

#include "base/random.h"

namespace schuss::test {
namespace {

std::string shortest_text(float value) {
  std::array<char, kLongestNumber> text{};
  return {text.data(), write_shortest(value, text.data())};
}

TEST(Shortest, SpellsRoundNumbersAsFmtDoes) {
  for (int exponent = -40; exponent < 30; ++exponent) {
    for (const char* digits : {"0", "1", "-1", "1.5", "2", "3.9", "9.999999", "9.9999999", "-1.2345678"}) {
      const float value = std::strtof(fmt::format("{}e{}", digits, exponent).c_str(), nullptr);
      EXPECT_EQ(shortest_text(value), fmt::format("{}", value));
    }
  }
}

TEST(Shortest, ReadsBackAsTheSameFloatAndIsNoLongerThanFmts) {
  Random random(1);
  for (int i = 0; i < 100'000; ++i) {
    const auto value = std::bit_cast<float>(random.below(0x50000000) | random.below(2) << 31);
    const std::string text = shortest_text(value);
    ASSERT_EQ(std::strtof(text.c_str(), nullptr), value) << text;
    ASSERT_EQ(text.size(), fmt::format("{}", value).size()) << text;
  }
}

}  // namespace
}  // namespace schuss::test
