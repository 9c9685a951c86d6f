#include "formats/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "property.h"

namespace schuss::test {
namespace {

using Spellings = std::vector<std::pair<std::string, double>>;

TEST(ReadNumber, TakesNumbersAsPeopleWriteThem) {
  const Spellings spellings = {{"0", 0},
                               {"+7", 7},
                               {"-.5", -0.5},
                               {"5.", 5},
                               {"1e-3", 0.001},
                               {"007", 7},
                               {"1,234", 1234},
                               {"1,234,567.25", 1234567.25},
                               {"1 234", 1234},
                               {"1'234.5", 1234.5},
                               {"1\u202f234", 1234},
                               {"$1,200", 1200},
                               {"-$5", -5},
                               {"$-5", -5},
                               {"5 €", 5},
                               {"£ 3.50", 3.5},
                               {"12.5%", 0.125},
                               {"(1,200.5)", -1200.5},
                               {"($5)", -5},
                               {"−4", -4}};
  for (const auto& [cell, value] : spellings) EXPECT_EQ(read_number(cell, '.'), value) << cell;
}

TEST(ReadNumber, TakesADecimalComma) {
  const Spellings spellings = {{"1,5", 1.5}, {"-0,25", -0.25},      {"1.234", 1234}, {"1.234.567,5", 1234567.5},
                               {",5", 0.5},  {"1 234,5 €", 1234.5}, {"1,5e3", 1500}, {"50 %", 0.5}};
  for (const auto& [cell, value] : spellings) EXPECT_EQ(read_number(cell, ','), value) << cell;
  for (const char* cell : {"1.5", "0.123", "1,234.5", "1,2,3"}) EXPECT_EQ(read_number(cell, ','), std::nullopt) << cell;
}

TEST(ReadNumber, RefusesWhatOnlyResemblesANumber) {
  for (const char* cell :
       {"",     "-",      ".",     "$",        "%",     "inf",        "nan",   "1e999", "0x10", "1,5",
        "1,23", "1,2345", "0,123", "1234,567", "1.2.3", "2024-01-05", "10:30", "1/2",   "--1",  "+-1",
        "(-1)", "(1",     "5kg",   "1e",       "1 2",   "1,234 567",  "$$5",   "12%%",  "e5",   "1_000"}) {
    EXPECT_EQ(read_number(cell, '.'), std::nullopt) << cell;
  }
}

TEST(ReadNumber, GroupingLeavesTheValue) {
  check_property([] {
    const size_t cents = *between(0, 999'999'999'999) >> *between(0, 40);
    const char point = *between(0, 1) == 0 ? '.' : ',';
    std::string whole = std::to_string(cents / 100);
    for (size_t end = whole.size(); end > 3; end -= 3) whole.insert(end - 3, point == '.' ? "," : ".");
    const std::string cell = fmt::format("{}{}{:02}", whole, point, cents % 100);
    RC_ASSERT(read_number(cell, point).value_or(-1) == static_cast<double>(cents) / 100);
  });
}

TEST(Cells, UnquotingUndoesDoubledQuotesOnlyWithinQuotes) {
  EXPECT_EQ(unquote(R"( "say ""hi""" )"), R"(say "hi")");
  EXPECT_EQ(unquote(R"(5"" pipe)"), R"(5"" pipe)");
  EXPECT_EQ(unquote(R"("")"), "");
}

}  // namespace
}  // namespace schuss::test
