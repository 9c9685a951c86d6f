#include "base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <system_error>

#include "base/fail.h"

namespace schuss {
namespace {

/// Longer than the serial work between two steps of a network or two merges of small models.
constexpr std::chrono::microseconds kSpinBetweenJobs{100};

}  // namespace

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores)) : 1;
}

bool Signal::spin_for_change(uint32_t seen, std::chrono::microseconds longest) const {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (state() == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return state() != seen;
}

void Signal::wait_for_change(uint32_t seen, std::chrono::microseconds spin) {
  if (spin_for_change(seen, spin)) return;
  ++sleepers_;
  state_.wait(seen);
  --sleepers_;
}

void Signal::notify() {
  ++state_;
  if (sleepers_.load() > 0) state_.notify_all();
}

struct ThreadPool::Helper {
  Signal called;
  Signal finished;
  /// Whoever clears it first has the say: the helper to start, or the caller to do without it.
  std::atomic<bool> is_invited{false};
  uint32_t jobs = 0;  ///< That it has taken.
  std::thread thread;
};

ThreadPool::ThreadPool(size_t threads) : size_(threads > 0 ? threads : usable_cores()) {}

ThreadPool::~ThreadPool() {
  job_ = nullptr;
  for (const auto& helper : helpers_) {
    helper->is_invited.store(true);
    helper->called.notify();
  }
  for (const auto& helper : helpers_) helper->thread.join();
}

void ThreadPool::share(size_t threads, const std::function<void(size_t)>& job) {
  const size_t count = std::clamp<size_t>(threads, 1, size_) - 1;
  if (count == 0) return job(0);
  helpers_.reserve(size_);
  while (helpers_.size() < count) {
    auto helper = std::make_unique<Helper>();
    try {
      helper->thread = std::thread(&ThreadPool::serve, this, std::ref(*helper), helpers_.size() + 1);
    } catch (const std::system_error& error) {
      fail("cannot start {} threads: {}. Lower --threads", count + 1, error.what());
    }
    helpers_.push_back(std::move(helper));
  }
  job_ = &job;
  for (size_t i = 0; i < count; ++i) {
    helpers_[i]->is_invited.store(true);
    helpers_[i]->called.notify();
  }
  job(0);
  for (size_t i = 0; i < count; ++i) {
    Helper& helper = *helpers_[i];
    if (!helper.is_invited.exchange(false)) helper.finished.wait_for_change(helper.jobs++, 3 * kSpinBetweenJobs);
  }
}

void ThreadPool::serve(Helper& helper, size_t worker) {
  for (;;) {
    const uint32_t seen = helper.called.state();
    if (!helper.is_invited.exchange(false)) {
      helper.called.wait_for_change(seen, kSpinBetweenJobs);
      continue;
    }
    if (job_ == nullptr) return;
    (*job_)(worker);
    helper.finished.notify();
  }
}

}  // namespace schuss
