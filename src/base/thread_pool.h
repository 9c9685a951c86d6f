#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace schuss {

/// Those that the process may run on.
size_t usable_cores();

/// A counter that threads can wait on. Waits are usually shorter than a sleep and a wake-up, so they spin first.
class alignas(64) Signal {
 public:
  uint32_t state() const { return state_.load(); }
  /// Never sleeps. Returns whether the state has changed.
  bool spin_for_change(uint32_t seen, std::chrono::microseconds longest) const;
  void wait_for_change(uint32_t seen, std::chrono::microseconds spin);
  void notify();

 private:
  std::atomic<uint32_t> state_{0};
  std::atomic<uint32_t> sleepers_{0};
};

/// For one caller at a time, unless it has a single thread.
class ThreadPool {
 public:
  /// Counts the calling thread. 0 means one for each core that the process may use.
  explicit ThreadPool(size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  size_t size() const { return size_; }
  /// Runs job(0) on the calling thread, and job(worker) on each of the first `threads` that wakes up before that call
  /// returns. So the threads must take their work from a common supply. The job must not throw.
  void share(size_t threads, const std::function<void(size_t)>& job);

 private:
  struct Helper;

  void serve(Helper& helper, size_t worker);

  size_t size_;
  std::vector<std::unique_ptr<Helper>> helpers_;  // started by the first job that needs them
  const std::function<void(size_t)>* job_ = nullptr;
};

}  // namespace schuss
