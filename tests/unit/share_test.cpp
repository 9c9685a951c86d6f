#include "cluster/share.h"

#include <gtest/gtest.h>

namespace schuss::test {
namespace {

ShareTally part_of_file(uint64_t first_byte, uint64_t lines) {
  return {.has_blocks = true,
          .has_source_start = first_byte == 0,
          .continued_source = first_byte > 0 ? "rows.csv" : "",
          .first_byte = first_byte,
          .lines = lines};
}

TEST(ShareTally, CountsALineFromTheLastPointThatIsKnown) {
  const auto message = [](bool is_first_cut_short, bool is_second_cut_short) {
    ShareTally first = part_of_file(0, 100);
    ShareTally second = part_of_file(1000, 20);
    ShareTally third = part_of_file(2000, 3);
    first.is_cut_short = is_first_cut_short;
    second.is_cut_short = is_second_cut_short;
    third.bad_input = "rows.csv, line 3: bad";
    second.add(third);
    first.add(second);
    return first.bad_input;
  };
  EXPECT_EQ(message(false, false), "rows.csv, line 123: bad");
  EXPECT_EQ(message(true, false), "rows.csv after its first 1,000 bytes, line 23: bad");
  EXPECT_EQ(message(false, true), "rows.csv after its first 2,000 bytes, line 3: bad");
  EXPECT_EQ(message(true, true), message(false, true));
}

}  // namespace
}  // namespace schuss::test
