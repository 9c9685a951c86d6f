#include "base/pipeline.h"

#include <array>
#include <exception>
#include <mutex>
#include <tuple>
#include <utility>

namespace schuss {
namespace {

constexpr std::chrono::microseconds kSpinForFetch{20};
constexpr std::chrono::microseconds kSpinForItem{300};

class PipelineRun {
 public:
  explicit PipelineRun(const Pipeline& stages) : stages_(stages), slots_(stages.depth) {}

  void consume_all() noexcept {
    try {
      for (size_t index = 0;; ++index) {
        Slot& slot = slots_[index % slots_.size()];
        for (uint32_t seen = changed_.state(); !slot.ready.load(std::memory_order_acquire); seen = changed_.state()) {
          try_to_start_fetching() ? make_item(0) : changed_.wait_for_change(seen, kSpinForItem);
        }
        if (slot.failure) std::rethrow_exception(slot.failure);
        if (slot.is_end) break;
        stages_.consume({index, 0, index % slots_.size()});
        slot.ready.store(false, std::memory_order_relaxed);
        consumed_.store(index + 1, std::memory_order_release);
        changed_.notify();
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    over_.store(true);
    changed_.notify();
  }

  void help(size_t worker) {
    while (wait_to_start_fetching(worker)) make_item(worker);
  }
  std::exception_ptr failure() const { return failure_; }

 private:
  struct alignas(64) Slot {
    std::atomic<bool> ready{false};
    bool is_end = false;
    std::exception_ptr failure;
  };

  /// Returns false if nothing is left. Two idle helpers watch for work, and the others sleep behind their locks.
  bool wait_to_start_fetching(size_t worker) {
    std::unique_lock watch(watches_[worker % watches_.size()], std::defer_lock);
    for (uint32_t seen = changed_.state(); !try_to_start_fetching(); seen = changed_.state()) {
      if (over_.load()) return false;
      if (watch.owns_lock()) {
        changed_.wait_for_change(seen, kSpinForItem);
      } else if (!has_room() || !changed_.spin_for_change(seen, kSpinForFetch)) {
        watch.lock();
      }
    }
    return true;
  }

  bool has_room() const { return fetched_.load() < consumed_.load(std::memory_order_acquire) + slots_.size(); }

  bool try_to_start_fetching() {
    if (over_.load() || !has_room() || fetching_.exchange(true, std::memory_order_acquire)) return false;
    if (has_room()) return true;
    stop_fetching();
    return false;
  }

  void make_item(size_t worker) {
    const size_t index = fetched_.fetch_add(1);
    const Ticket ticket{index, worker, index % slots_.size()};
    Slot& slot = slots_[ticket.slot];
    try {
      slot.is_end = !stages_.fetch(ticket);
      if (slot.is_end) {
        over_.store(true);
      } else {
        stop_fetching();
        stages_.transform(ticket);
      }
    } catch (...) {
      slot.failure = std::current_exception();
      over_.store(true);
    }
    slot.ready.store(true, std::memory_order_release);
    changed_.notify();
  }

  void stop_fetching() {
    fetching_.store(false, std::memory_order_release);
    changed_.notify();
  }

  Signal changed_;
  std::array<std::mutex, 2> watches_;
  const Pipeline& stages_;
  std::vector<Slot> slots_;
  std::exception_ptr failure_;
  std::atomic<size_t> fetched_{0};
  std::atomic<size_t> consumed_{0};
  std::atomic<bool> fetching_{false};
  std::atomic<bool> over_{false};  // nothing more is to be fetched
};

}  // namespace

void Pipeline::run(ThreadPool& pool) const {
  PipelineRun run(*this);
  pool.share(depth, [&](size_t worker) { worker == 0 ? run.consume_all() : run.help(worker); });
  if (run.failure()) std::rethrow_exception(run.failure());
}

void parallel_for(ThreadPool& pool, size_t count, const std::function<void(size_t)>& task) {
  parallel_for_with_worker(pool, count, [&](size_t index, size_t /*worker*/) { task(index); });
}

void parallel_for_with_worker(ThreadPool& pool, size_t count, const std::function<void(size_t, size_t)>& task) {
  std::atomic<size_t> next{0};
  std::mutex failing;
  size_t failed = count;
  std::exception_ptr failure;
  pool.share(count, [&](size_t worker) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        task(index, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failing);
        if (index < failed) std::tie(failed, failure) = std::pair(index, std::current_exception());
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace schuss
