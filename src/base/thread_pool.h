#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace schuss {

/// Those that the process may run on.
size_t usable_cores();

/// A counter that threads can wait on. Waits are usually shorter than a sleep and a wake-up, so they spin first.
class Signal {
 public:
  uint32_t state() const { return state_.load(std::memory_order_acquire); }
  void wait_for_change(uint32_t seen) const;
  void notify();

 private:
  alignas(64) std::atomic<uint32_t> state_{0};
};

class ThreadPool {
 public:
  /// Counts the calling thread. 0 means one for each core that the process may use.
  explicit ThreadPool(size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  size_t size() const { return size_; }
  /// Runs job(worker) once on every thread, the caller being worker 0, and waits for all. The job must not throw.
  void run(const std::function<void(size_t)>& job);

 private:
  void work(size_t worker, uint32_t seen);

  Signal started_;
  Signal finished_;
  size_t size_;
  std::vector<std::thread> threads_;  // started by the first job
  const std::function<void(size_t)>* job_ = nullptr;
};

}  // namespace schuss
