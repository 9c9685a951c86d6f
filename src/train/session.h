#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "base/thread_pool.h"
#include "formats/input.h"
#include "metrics/cost_monitor.h"
#include "schuss/schuss.h"
#include "train/model_file.h"

namespace schuss {

class RemoteRows;

/// Where a run starts, if not from nothing.
struct Resumption {
  std::optional<ModelData> start;  ///< A finished model to go on from.
  std::optional<RunState> run;     ///< An unfinished run, which may itself have started from such a model.
};

/// What every part of one run shares: its options, threads and clock, and its line to the user.
class Session {
 public:
  /// `start` is for checkpoints: RunState::start.
  Session(Options options, const Observer& observer, std::string start = {});

  const Options& options() const { return options_; }
  uint64_t seed() const { return options_.seed.value_or(0); }
  ThreadPool& pool() { return pool_; }
  double seconds() const { return clock_.seconds(); }
  const std::atomic<bool>* stop_flag() const { return observer_.stop; }

  /// Null unless the run is on a cluster.
  RemoteRows* remote_rows() const { return remote_rows_; }
  void use(RemoteRows* remote_rows) { remote_rows_ = remote_rows; }

  Summary& summary() { return summary_; }
  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    summary_.notes.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    summary_.warnings.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  void begin_stage(std::string_view stage);
  /// Tells the observer, unless it has just been told.
  void report(uint64_t rows, std::optional<double> share_done, uint64_t pass = 0, const CostMonitor* monitor = nullptr);

  void tell(std::string_view news) const {
    if (observer_.on_news) observer_.on_news(news);
  }

  bool stop_requested() const {
    return (observer_.stop != nullptr && observer_.stop->load()) || (deadline_ && seconds() >= *deadline_);
  }
  /// The run then stops as if it were asked to.
  void stop_in(double more_seconds) { deadline_ = seconds() + more_seconds; }
  /// For stages that a resumed run simply repeats.
  void stop_if_requested() const;
  bool checkpoint_is_due() const;
  /// Does nothing without --output. `model` may be null.
  void save_checkpoint(const ModelData* model, RunState state);
  std::optional<std::string> checkpoint_path() const;
  bool has_checkpoint() const { return has_checkpoint_; }

 private:
  Options options_;
  const Observer& observer_;
  ThreadPool pool_;
  RemoteRows* remote_rows_ = nullptr;
  Stopwatch clock_;
  Summary summary_;
  std::string start_;

  std::optional<double> deadline_;
  std::string_view stage_;
  double stage_start_ = 0;
  double last_report_ = -1;
  double share_start_ = 0;  // the time at which the share done was last 0
  double last_share_ = 0;
  double last_checkpoint_ = 0;
  bool has_checkpoint_ = false;
};

/// How much of the input lies before this position, where its size is known.
std::optional<double> share_read(const Input& input, uint64_t position);

}  // namespace schuss
