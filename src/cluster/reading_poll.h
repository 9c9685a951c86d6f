#pragma once

#include <optional>

#include "base/stopwatch.h"
#include "cluster/mpi_module.h"

namespace schuss {

/// Lets ranks that read hear of each other's bad rows, by one poll after another until none is reading.
class ReadingPoll {
 public:
  explicit ReadingPoll(MpiCalls& mpi) : mpi_(mpi) { mpi_.begin_poll(kReading); }

  /// As in a Worker::Share.
  bool goes_on(bool has_bad_row) {
    constexpr double kPauseSeconds = 0.01;
    constexpr double kGraceSeconds = 1;  // shares that end within it give the bad row its line in the file
    if (has_bad_row) own_ = kBadRow;
    if (last_look_.seconds() < kPauseSeconds) return true;
    last_look_ = {};
    if (const std::optional<uint32_t> all = mpi_.end_poll(false)) {
      if ((*all & kBadRow) != 0 && !alarm_) alarm_.emplace();
      mpi_.begin_poll(kReading | own_);
    }
    return !alarm_ || alarm_->seconds() < kGraceSeconds;
  }

  /// Returns once all ranks have called it.
  void finish() {
    while ((mpi_.end_poll(true).value_or(0) & kReading) != 0) mpi_.begin_poll(own_);
  }

 private:
  static constexpr uint32_t kReading = 1;
  static constexpr uint32_t kBadRow = 2;

  MpiCalls& mpi_;
  uint32_t own_ = 0;
  Stopwatch last_look_;
  std::optional<Stopwatch> alarm_;
};

}  // namespace schuss
