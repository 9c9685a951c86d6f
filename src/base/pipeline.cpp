#include "base/pipeline.h"

#include <exception>
#include <utility>

namespace schuss {
namespace {

class PipelineRun {
 public:
  explicit PipelineRun(const Pipeline& stages) : stages_(stages), slots_(stages.depth) {}

  void consume_all() noexcept {
    try {
      for (size_t index = 0;; ++index) {
        Slot& slot = slots_[index % slots_.size()];
        help_until(0, [&] { return slot.ready.load(std::memory_order_acquire); });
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
    help_until(worker, [&] { return over_.load(); });
  }
  std::exception_ptr failure() const { return failure_; }

 private:
  struct alignas(64) Slot {
    std::atomic<bool> ready{false};
    bool is_end = false;
    std::exception_ptr failure;
  };

  void help_until(size_t worker, const auto& done) {
    for (uint32_t seen = changed_.state(); !done(); seen = changed_.state()) {
      if (!try_next_item(worker)) changed_.wait_for_change(seen);
    }
  }

  bool has_room() const { return fetched_.load() < consumed_.load(std::memory_order_acquire) + slots_.size(); }

  bool try_next_item(size_t worker) {
    if (over_.load() || !has_room() || fetching_.exchange(true, std::memory_order_acquire)) return false;
    if (!has_room()) {
      stop_fetching();
      return false;
    }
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
    return true;
  }

  void stop_fetching() {
    fetching_.store(false, std::memory_order_release);
    changed_.notify();
  }

  Signal changed_;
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
  if (depth == 1) {
    run.consume_all();
  } else {
    pool.run([&](size_t worker) { worker == 0 ? run.consume_all() : run.help(worker); });
  }
  if (run.failure()) std::rethrow_exception(run.failure());
}

void parallel_for(ThreadPool& pool, size_t count, const std::function<void(size_t)>& task) {
  if (count == 0) return;
  Pipeline{.fetch = count_to(count),
           .transform = [&](Ticket ticket) { task(ticket.index); },
           .consume = [](Ticket) {},
           .depth = count}
      .run(pool);
}

}  // namespace schuss
