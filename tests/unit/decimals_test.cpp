#include "kernels/decimals.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/random.h"
#include "instruction_sets.h"
#include "property.h"

namespace schuss::test {
namespace {

using Cells = std::vector<std::string>;

struct CutCells {
  Buffer<char> text;
  std::vector<int32_t> cuts{-1};
  std::vector<uint32_t> picks;

  explicit CutCells(const Cells& cells) : picks(cells.size()) {
    for (const std::string& cell : cells) {
      text.insert(text.end(), cell.begin(), cell.end());
      cuts.push_back(static_cast<int32_t>(text.size()));
      text.push_back(';');
    }
    std::iota(picks.begin(), picks.end(), 0);
  }
  kernels::Pieces pieces(bool padded) const { return {text.data(), cuts.data(), picks.data(), picks.size(), padded}; }
};

/// The kernel's value for each cell, or nothing for those that it leaves to the general parser.
std::vector<std::optional<float>> parse_cells(const Cells& cells, char point, double origin, bool padded = false) {
  Buffer<float> values(cells.size() + 1);
  std::vector<uint32_t> others(cells.size());
  others.resize(kernels::parse_decimals(CutCells(cells).pieces(padded), point, origin, values.data(), others.data()));
  std::vector<std::optional<float>> parsed(values.begin(), values.end() - 1);
  for (const uint32_t other : others) parsed.at(other).reset();
  return parsed;
}

std::optional<float> by_fast_float(const std::string& cell, char point, double origin) {
  double value = 0;
  const char* end = cell.data() + cell.size();
  const auto result = fast_float::from_chars_advanced(
      cell.data(), end, value, fast_float::parse_options(fast_float::chars_format::general, point));
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return static_cast<float>(value - origin);
}

/// Whether the kernel promises to convert the cell itself.
bool is_plain_decimal(std::string cell, char point) {
  if (cell.starts_with('-')) cell.erase(0, 1);
  const size_t points = std::erase(cell, point);
  return points <= 1 && !cell.empty() && cell.size() <= 15 && std::ranges::all_of(cell, is_digit);
}

/// Mostly a decimal of up to `most_digits` digits, and sometimes one with a character too many.
std::string draw_cell(size_t most_digits, char point) {
  auto cell =
      *rc::gen::container<std::string>(*between(0, most_digits), rc::gen::elementOf(std::string("01234567899")));
  if (*between(0, 2) > 0) cell.insert(*between(0, cell.size()), 1, point);
  if (*between(0, 2) == 0) cell.insert(0, "-");
  if (most_digits % 2 == 0 && *between(0, 1) == 0) {
    cell += *rc::gen::element<std::string>("e", "E", "e-", "e+", "E-", "e-0", "e+0", "e-00");
    cell += *between(0, 19) == 0 ? "" : std::to_string(*between(0, *rc::gen::element<size_t>(9, 50, 400)));
  }
  if (*between(0, 4) == 0) cell.insert(*between(0, cell.size()), 1, *rc::gen::elementOf(std::string(".,-+e/: \xb0")));
  return cell;
}

SUITE_ON_EACH_INSTRUCTION_SET(Decimals);

TEST_P(Decimals, GiveTheValueOfFastFloatOrAreListed) {
  const bool has_fast_path = GetParam() != HWY_SCALAR;
  check_property([&] {
    const char point = *between(0, 3) == 0 ? ',' : '.';
    const size_t most_digits = *between(1, 27);  // tiles of short cells take a path of their own
    Cells cells(*between(1, 12));
    for (std::string& cell : cells) cell = draw_cell(most_digits, point);
    // Taking away the first cell's own value shows its last digits, which a float would hide.
    // An origin is a value that a column has taken, and so within the limit on numbers.
    const double first = std::clamp(by_fast_float(cells[0], point, 0).value_or(1.7e9F), -1e36F, 1e36F);
    const double origin = *between(0, 1) == 0 ? 0 : first;
    const auto parsed = parse_cells(cells, point, origin);
    for (size_t i = 0; i < cells.size(); ++i) {
      RC_LOG() << cells[i] << '\n';
      if (cells[i].empty()) {
        RC_ASSERT(std::isnan(parsed[i].value_or(0)));
      } else if (parsed[i]) {
        RC_ASSERT(*parsed[i] == by_fast_float(cells[i], point, origin).value_or(NAN));
      } else {
        RC_ASSERT(!has_fast_path || cells[0].size() > 17 || !is_plain_decimal(cells[i], point));
      }
    }
  });
}

TEST_P(Decimals, LeaveEverythingElseToTheGeneralParser) {
  const Cells others = {"-",
                        ".",
                        "-.",
                        "+1",
                        "1.2.3",
                        "--1",
                        "1-",
                        "NA",
                        "1,5",
                        "1.2345678.9",
                        "..",
                        "1 2",
                        "/",
                        ":",
                        "x23456789",
                        "-x2345678",
                        "e",
                        "e5",
                        ".e5",
                        "-e5",
                        "1e",
                        "1e-",
                        "1e+-2",
                        "1e2e3",
                        "1e2.5",
                        "1e5-",
                        "1e37",
                        "1e-400",
                        "1u5",
                        "1234567890123456.7",
                        "0.12345678901234567x",
                        "0.12345678901234567890123x",
                        "16777217.000000001"};
  for (const std::string& cell : others) EXPECT_EQ(parse_cells({cell}, '.', 0)[0], std::nullopt) << cell;
}

// A float shows few of a double's digits, so half of these values are put right between two floats.
TEST_P(Decimals, RoundLongNumbersAndExponentsAsFastFloatDoes) {
  Random random(1);
  const auto uniform = [&] { return static_cast<double>(random.next()) * 0x1p-64; };
  for (const std::string_view format : {"{:.17g}", "{:.18e}", "{:g}", "{}", "{:.10E}"}) {
    Cells cells;
    for (size_t i = 0; i < 4000; ++i) {
      const double value = (uniform() - 0.5) * std::pow(10.0, 50 * uniform() - 25);
      const auto rounded = static_cast<float>(value);
      const double halfway = (double{rounded} + std::nextafter(rounded, 0.0F)) / 2;
      const double nudge = (uniform() - 0.5) * std::pow(10.0, -10 - 7 * uniform());
      cells.push_back(fmt::format(fmt::runtime(format), i % 2 == 0 ? value : halfway * (1 + nudge)));
    }
    const auto parsed = parse_cells(cells, '.', 0);
    size_t left = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      ASSERT_TRUE(!parsed[i] || parsed[i] == by_fast_float(cells[i], '.', 0)) << cells[i];
      left += i % 2 == 0 && !parsed[i] ? 1 : 0;
    }
    EXPECT_TRUE(GetParam() == HWY_SCALAR || left < cells.size() / 100) << format << " leaves " << left;
  }
}

TEST_P(Decimals, KeepTheirPlacesAcrossTiles) {
  Cells cells;
  for (size_t i = 0; i < 1003; ++i)
    cells.push_back(i % 7 == 0 ? "x" : std::to_string(i) + (i == 300 ? ".5000000" : ".5"));
  const auto parsed = parse_cells(cells, '.', 0.25);
  for (size_t i = 0; i < cells.size(); ++i) {
    const bool is_listed = i % 7 == 0 || GetParam() == HWY_SCALAR;
    EXPECT_EQ(parsed[i], is_listed ? std::nullopt : std::optional(static_cast<float>(i) + 0.25F)) << i;
  }
}

TEST_P(Decimals, IndicesHaveOneSpellingEach) {
  const Cells cells = {"0", "7", "10", "1000000", "9999999", "", "00", "07", "0000001", "10000000", "-1", "1.0", "x"};
  Buffer<uint32_t> indices(cells.size());
  kernels::parse_indices(CutCells(cells).pieces(false), indices.data());
  for (size_t i = 0; i < cells.size(); ++i)
    EXPECT_EQ(indices[i], i < 5 && GetParam() != HWY_SCALAR ? std::stoul(cells[i]) : kernels::kNoIndex) << cells[i];
}

TEST_P(Decimals, LookInsideQuotesAndBlanks) {
  const auto parsed = parse_cells({" 1.5\r", "\" -2\" ", "\"\"", " "}, '.', 0, /*padded=*/true);
  EXPECT_EQ(parsed[0], GetParam() == HWY_SCALAR ? std::nullopt : std::optional(1.5F));
  EXPECT_EQ(parsed[1], GetParam() == HWY_SCALAR ? std::nullopt : std::optional(-2.0F));
  EXPECT_TRUE(std::isnan(parsed[2].value_or(0)));
  EXPECT_TRUE(std::isnan(parsed[3].value_or(0)));
}

}  // namespace
}  // namespace schuss::test
