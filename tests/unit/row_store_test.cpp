#include "data/row_store.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "data/pass_order.h"

namespace schuss::test {
namespace {

using RowNumbers = std::vector<uint32_t>;

constexpr Layout kStoreLayout{.has_entries = true, .numbers = 24};
constexpr uint64_t kAmpleMemory = uint64_t{64} << 20;

/// The first word is the row's number, and the others follow from it. One row is longer than a run.
uint32_t* write_record(uint32_t row, uint32_t* out) {
  const uint32_t entries = row == 77 ? 700 : row % 5;
  const size_t words = kStoreLayout.fixed_words() + 1 + 2 * entries;
  for (uint32_t i = 0; i < words; ++i) out[i] = row + 7919 * i;
  out[kStoreLayout.fixed_words()] = entries;
  return out + words;
}

/// Leaves gaps between some records, as a parser does that drops rows.
RowStore store_of(uint32_t rows, uint64_t memory, uint32_t rows_in_call = 1000) {
  RowStore store(kStoreLayout, memory);
  std::vector<uint32_t> words(40 * rows_in_call + 1400);
  for (uint32_t first = 0; first < rows; first += rows_in_call) {
    std::vector<const uint32_t*> records;
    uint32_t* next = words.data();
    for (uint32_t row = first; row < std::min(rows, first + rows_in_call); ++row) {
      records.push_back(next);
      next = write_record(row, next) + (row % 13 == 0 ? 3 : 0);
    }
    store.add(records);
  }
  store.finish();
  return store;
}

/// Checks every word on the way.
RowNumbers rows_in_window(const PassOrder& order, size_t index) {
  PassOrder::Window window;
  order.read(index, window);
  RowNumbers rows;
  std::vector<uint32_t> expected(2000);
  size_t damaged = 0;
  for (const uint32_t* record : window.records) {
    rows.push_back(record[0]);
    damaged += std::equal(expected.data(), write_record(record[0], expected.data()), record) ? 0 : 1;
  }
  EXPECT_EQ(damaged, 0U);
  return rows;
}

RowNumbers rows_in_pass(const PassOrder& order) {
  RowNumbers rows;
  for (size_t index = 0; index < order.windows(); ++index) {
    const RowNumbers part = rows_in_window(order, index);
    rows.insert(rows.end(), part.begin(), part.end());
  }
  return rows;
}

bool has_each_row_once(const RowNumbers& rows, size_t count) {
  std::vector<int> visits(count);
  for (const uint32_t row : rows) ++visits.at(row);
  return visits == std::vector<int>(count, 1);
}

TEST(RowStore, GivesRowsBackInOrderOfArrival) {
  for (const uint32_t rows : {0, 1, 100, 5000}) {
    for (const uint64_t memory : {uint64_t{0}, uint64_t{10'001}, kAmpleMemory}) {
      const RowStore store = store_of(rows, memory);
      RowNumbers expected(rows);
      std::iota(expected.begin(), expected.end(), 0);
      EXPECT_EQ(rows_in_pass(PassOrder(store, 1, std::nullopt)), expected) << memory;
      EXPECT_EQ(store.rows(), rows);
      EXPECT_EQ(store.spare_bytes(), memory / 4 * 4 - std::min(store.bytes(), memory / 4 * 4));
    }
  }
}

TEST(PassOrder, AShuffledPassHasEachRowOnce) {
  for (const uint32_t rows : {0, 1, 2, 100, 20'000}) {
    const RowStore store = store_of(rows, kAmpleMemory);
    EXPECT_TRUE(has_each_row_once(rows_in_pass(PassOrder(store, 1, 0)), rows)) << rows;
  }
}

TEST(PassOrder, DependsOnNeitherMemoryNorHowRowsArrived) {
  constexpr uint32_t kRows = 20'000;
  const RowStore in_memory = store_of(kRows, kAmpleMemory);
  const PassOrder order(in_memory, 1, 3);
  ASSERT_GT(order.windows(), 1U);
  const RowNumbers expected = rows_in_pass(order);
  for (const uint64_t memory : {0, 100'000, 1'500'002}) {
    const RowStore spilled = store_of(kRows, memory, /*rows_in_call=*/37);
    EXPECT_EQ(rows_in_pass(PassOrder(spilled, 1, 3)), expected) << memory;
  }
}

TEST(PassOrder, DiffersForEachPassAndSeed) {
  const RowStore store = store_of(100, kAmpleMemory);
  const RowNumbers first = rows_in_pass(PassOrder(store, 1, 0));
  EXPECT_NE(rows_in_pass(PassOrder(store, 1, 1)), first);
  EXPECT_NE(rows_in_pass(PassOrder(store, 2, 0)), first);
}

// If the input is sorted by label, a tenth of the rows is a class.
TEST(PassOrder, EveryWindowMirrorsASortedInput) {
  constexpr uint32_t kRows = 50'000;
  const RowStore store = store_of(kRows, kAmpleMemory);
  const PassOrder order(store, 1, 0);
  ASSERT_GT(order.windows(), 3U);
  for (size_t index = 0; index < order.windows(); ++index) {
    const RowNumbers rows = rows_in_window(order, index);
    for (const auto& [part, tolerance] : {std::pair(rows.size(), 0.03), std::pair(size_t{1000}, 0.04)}) {
      std::vector<double> shares(10);
      for (size_t i = 0; i < part; ++i) shares[rows.at(i) * 10 / kRows] += 1 / static_cast<double>(part);
      for (const double share : shares) EXPECT_NEAR(share, 0.1, tolerance) << "window " << index << ", " << part;
    }
  }
}

TEST(PassOrder, RangesOfRanksDivideTheRowsAlikeInEveryPass) {
  constexpr uint32_t kRows = 5000;
  constexpr uint64_t kFifth = UINT64_MAX / 5;
  const RowStore store = store_of(kRows, kAmpleMemory);
  RowNumbers rows = rows_in_pass(PassOrder(store, 1, std::nullopt, {.last = kFifth}));
  EXPECT_NEAR(static_cast<double>(rows.size()), kRows / 5.0, 100);
  for (const uint32_t row : rows_in_pass(PassOrder(store, 1, 4, {.first = kFifth + 1}))) rows.push_back(row);
  EXPECT_TRUE(has_each_row_once(rows, kRows));
}

}  // namespace
}  // namespace schuss::test
