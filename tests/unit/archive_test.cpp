#include "base/archive.h"

#include <gtest/gtest.h>

#include <string>

#include "model/weights.h"
#include "property.h"
#include "random_rows.h"
#include "reference.h"

namespace schuss::test {
namespace {

struct Branch {
  std::string name;
  std::optional<double> length;
  std::vector<uint16_t> leaves;
  std::vector<Branch> branches;
  Loss loss = Loss::kSquared;
  bool flag = false;

  void serialize(auto& archive) { archive(name, length, leaves, branches, loss, flag); }
  bool operator==(const Branch&) const = default;
};

Branch sample_tree() {
  return {.name = std::string("a\0b", 3),
          .length = -2.5,
          .branches = {{.leaves = {1, 65535}, .flag = true}, {.name = "c", .branches = {{}}, .loss = Loss::kPoisson}}};
}

template <class T>
std::string archived(const T& value) {
  ArchiveWriter writer;
  writer(value);
  return std::string(writer.bytes());
}

TEST(Archive, NumbersAreLittleEndianAndTextIsCounted) {
  ArchiveWriter writer;
  writer(uint16_t{0x0102}, std::string("ab"), std::optional<uint8_t>(7), std::optional<uint8_t>());
  EXPECT_EQ(writer.bytes(), std::string_view("\2\1\2\0\0\0\0\0\0\0ab\1\7\0", 15));
}

TEST(Archive, LoadingReplacesEveryField) {
  const std::string bytes = archived(sample_tree());
  Branch loaded{.name = "old", .leaves = {9}, .branches = {{.length = 1}}, .flag = true};
  ArchiveReader reader(bytes);
  reader(loaded);
  EXPECT_TRUE(loaded == sample_tree());
  EXPECT_TRUE(reader.done());
}

TEST(Archive, AnyShorteningIsMalformed) {
  const std::string bytes = archived(sample_tree());
  for (size_t size = 0; size < bytes.size(); ++size) {
    const std::vector<char> start(bytes.data(), bytes.data() + size);
    Branch loaded;
    EXPECT_THROW(ArchiveReader({start.data(), size})(loaded), Malformed) << size;
  }
}

TEST(Archive, AHugeCountIsMalformedBeforeItClaimsMemory) {
  for (const uint64_t count : {uint64_t{1} << 40, uint64_t{1} << 63, UINT64_MAX}) {
    const std::string bytes = archived(count) + "some more";
    std::string text;
    std::vector<uint16_t> numbers;
    std::vector<Branch> branches;
    EXPECT_THROW((ArchiveReader(bytes)(text)), Malformed);
    EXPECT_THROW((ArchiveReader(bytes)(numbers)), Malformed);
    EXPECT_THROW((ArchiveReader(bytes)(branches)), Malformed);
  }
}

Weights draw_sparse_weights() {
  Random random(*between(0, 1'000'000));
  Weights weights =
      random_weights({*between(1, 12), *between(0, 1) == 0 ? 1 : kernels::kLanes, *between(0, 70)}, random);
  for (float& value : weights.values) value = random.below(3) == 0 ? value : 0;
  return weights;
}

TEST(Archive, WeightsComeBackWithTheirZeros) {
  check_property([] {
    const Weights weights = draw_sparse_weights();
    const std::string bytes = archived(weights);
    Weights loaded;
    ArchiveReader reader(bytes);
    reader(loaded);
    RC_ASSERT(to_doubles(loaded) == to_doubles(weights));
  });
}

TEST(Archive, DamagedWeightsAreMalformedOrFitTheirShape) {
  check_property([] {
    std::string bytes = archived(draw_sparse_weights());
    bytes[*between(0, std::min<size_t>(bytes.size() - 1, 60))] = static_cast<char>(*between(0, 255));
    Weights loaded;
    try {
      ArchiveReader reader(bytes);
      reader(loaded);
    } catch (const Malformed&) {
      return;
    }
    RC_ASSERT(loaded.values.size() == loaded.shape.size());
  });
}

}  // namespace
}  // namespace schuss::test
