#include "base/thread_pool.h"

#include <sched.h>

#include <chrono>

namespace schuss {

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores)) : 1;
}

void Signal::wait_for_change(uint32_t seen) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (state() == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  state_.wait(seen, std::memory_order_acquire);
}

void Signal::notify() {
  state_.fetch_add(1);
  state_.notify_all();
}

ThreadPool::ThreadPool(size_t threads) : size_(threads > 0 ? threads : usable_cores()) {}

ThreadPool::~ThreadPool() {
  job_ = nullptr;
  started_.notify();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(const std::function<void(size_t)>& job) {
  while (threads_.size() + 1 < size_)
    threads_.emplace_back(&ThreadPool::work, this, threads_.size() + 1, started_.state());
  const uint32_t all_finished = finished_.state() + static_cast<uint32_t>(threads_.size());
  job_ = &job;
  started_.notify();
  job(0);
  for (uint32_t seen = finished_.state(); seen != all_finished; seen = finished_.state())
    finished_.wait_for_change(seen);
}

void ThreadPool::work(size_t worker, uint32_t seen) {
  for (;; ++seen) {
    started_.wait_for_change(seen);
    if (job_ == nullptr) return;
    (*job_)(worker);
    finished_.notify();
  }
}

}  // namespace schuss
