#include "base/archive.h"

#include <gtest/gtest.h>

namespace schuss {
namespace {

TEST(Archive, NumbersAreLittleEndianAndTextIsCounted) {
  ArchiveWriter writer;
  writer(uint16_t{0x0102}, std::string("ab"));
  EXPECT_EQ(writer.bytes(), std::string_view("\2\1\2\0\0\0\0\0\0\0ab", 12));
}

}  // namespace
}  // namespace schuss
