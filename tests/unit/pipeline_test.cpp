#include "base/pipeline.h"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "base/random.h"
#include "failure.h"

namespace schuss::test {
namespace {

/// Lets other threads overtake some items.
void dawdle(size_t index) {
  if (mix(index) % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

std::vector<size_t> first_numbers(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// The stages share plain variables on purpose: ThreadSanitizer then checks the promises about slots and workers.
void expect_items_in_order(ThreadPool& pool, size_t depth, size_t items) {
  std::vector<size_t> fetched;
  std::vector<size_t> consumed;
  std::vector<size_t> slots(depth);
  std::vector<size_t> done_by_worker(pool.size());
  const std::thread::id caller = std::this_thread::get_id();
  const auto fetch = [&](Ticket ticket) {
    fetched.push_back(ticket.index);
    slots.at(ticket.slot) = 2 * ticket.index;
    return ticket.index < items;
  };
  const auto transform = [&](Ticket ticket) {
    dawdle(ticket.index);
    slots.at(ticket.slot) /= 2;
    ++done_by_worker.at(ticket.worker);
  };
  const auto consume = [&](Ticket ticket) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    consumed.push_back(slots.at(ticket.slot));
  };
  Pipeline{.fetch = fetch, .transform = transform, .consume = consume, .depth = depth}.run(pool);
  EXPECT_EQ(fetched, first_numbers(items + 1));
  EXPECT_EQ(consumed, first_numbers(items));
  EXPECT_EQ(std::reduce(done_by_worker.begin(), done_by_worker.end()), items);
}

TEST(Pipeline, FetchesAndConsumesInOrder) {
  for (const size_t threads : {1, 2, 4}) {
    ThreadPool pool(threads);
    for (const size_t depth : {1, 2, 7}) {
      for (const size_t items : {0, 1, 60}) expect_items_in_order(pool, depth, items);
    }
  }
}

TEST(Pipeline, ThrowsTheFailureOfTheEarliestItemAfterConsumingThoseBefore) {
  constexpr size_t kFirstBad = 9;
  for (const size_t threads : {1, 4}) {
    ThreadPool pool(threads);
    for (const std::string bad_stage : {"fetch", "transform", "consume"}) {
      std::vector<size_t> consumed;
      const auto visit = [&](const std::string& stage, Ticket ticket) {
        if (ticket.index > kFirstBad) throw std::runtime_error("a later item");
        if (ticket.index < kFirstBad || stage != bad_stage) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));  // so that the later ones fail sooner
        throw std::runtime_error(stage);
      };
      const Pipeline pipeline{
          .fetch = [&](Ticket ticket) { return ticket.index > kFirstBad || visit("fetch", ticket); },
          .transform = [&](Ticket ticket) { visit("transform", ticket); },
          .consume =
              [&](Ticket ticket) {
                visit("consume", ticket);
                consumed.push_back(ticket.index);
              },
          .depth = pipeline_depth(pool)};
      EXPECT_EQ(failure_of([&] { pipeline.run(pool); }), bad_stage);
      EXPECT_EQ(consumed, first_numbers(kFirstBad));
      expect_items_in_order(pool, pipeline_depth(pool), 10);  // the pool is still of use
    }
  }
}

TEST(Pipeline, TransformsSideBySide) {
  ThreadPool pool(3);
  std::atomic<int> arrived = 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  parallel_for(pool, 3, [&](size_t /*index*/) {
    ++arrived;
    while (arrived < 3 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    EXPECT_EQ(arrived, 3);
  });
}

TEST(Pipeline, ParallelForVisitsEachIndexOnce) {
  ThreadPool pool(4);
  for (const size_t count : {0, 1, 2, 200}) {
    std::vector<size_t> visits(count);
    parallel_for(pool, count, [&](size_t index) { ++visits.at(index); });
    EXPECT_EQ(visits, std::vector<size_t>(count, 1));
  }
}

}  // namespace
}  // namespace schuss::test
