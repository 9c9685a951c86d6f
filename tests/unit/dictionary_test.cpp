#include "data/dictionary.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "base/random.h"

namespace schuss::test {
namespace {

TEST(Dictionary, FindsWhatWasInsertedAndNothingElse) {
  constexpr uint32_t kKeys = 60'000;  // enough for a table that comes straight from the kernel
  Dictionary dictionary;
  for (uint32_t slot = 1; slot <= kKeys; ++slot) dictionary.insert(mix(slot), slot);
  for (uint32_t slot = 1; slot <= 2 * kKeys; ++slot) {
    ASSERT_EQ(dictionary.view().find(mix(slot)), slot <= kKeys ? slot : 0);
  }
}

TEST(Dictionary, KeysWithOneHomeWrapRoundTheEnd) {
  constexpr uint64_t kLastHome = ~uint64_t{0} << 32;
  Dictionary dictionary;
  for (uint32_t slot = 1; slot <= 100; ++slot) dictionary.insert(kLastHome + slot, slot);
  for (uint32_t slot = 1; slot <= 101; ++slot) EXPECT_EQ(dictionary.view().find(kLastHome + slot), slot % 101);
}

TEST(Dictionary, AViewOutlivesGrowth) {
  Dictionary dictionary;
  dictionary.insert(mix(1), 1);
  const Dictionary::View early = dictionary.view();
  for (uint32_t slot = 2; slot <= 1000; ++slot) dictionary.insert(mix(slot), slot);
  EXPECT_EQ(early.find(mix(1)), 1U);
}

TEST(Dictionary, ReadersNeverSeeAWrongSlotNorLoseAnOldOne) {
  constexpr uint32_t kKeys = 20'000;
  Dictionary dictionary;
  std::atomic<uint32_t> inserted = 0;
  std::atomic<int> readers_started = 0;
  const auto read = [&](uint64_t seed) {
    Random random(seed);
    ++readers_started;
    for (uint32_t known = 0; known < kKeys;) {
      known = inserted.load(std::memory_order_acquire);
      const uint32_t old_slot = known > 0 ? 1 + random.below(known) : 0;
      const uint32_t coming_slot = known + 1 + random.below(4);
      const Dictionary::View view = dictionary.view();
      ASSERT_EQ(view.find(mix(old_slot)), old_slot);
      const uint32_t found = view.find(mix(coming_slot));
      ASSERT_TRUE(found == 0 || found == coming_slot);
    }
  };
  const std::jthread first(read, 1);
  const std::jthread second(read, 2);
  while (readers_started < 2) std::this_thread::yield();
  for (uint32_t slot = 1; slot <= kKeys; ++slot) {
    dictionary.insert(mix(slot), slot);
    inserted.store(slot, std::memory_order_release);
  }
}

}  // namespace
}  // namespace schuss::test
