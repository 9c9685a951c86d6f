#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "tune/arena.h"
#include "tune/standings.h"

namespace schuss {

/// Runs trials in one arena against the clock, and enters them in the standings.
class Contest {
 public:
  struct Terms {
    double end;  ///< In the session's seconds.
    /// The time to keep free for the winner's last run, for each second of its trial.
    double reserve;
    const std::atomic<bool>* stop;
  };

  /// Refers to all three.
  Contest(Session& session, const Arena& arena, Standings& standings, const Terms& terms)
      : session_(session), arena_(arena), standings_(standings), terms_(terms) {}

  const Arena& arena() const { return arena_; }
  size_t threads() const;
  /// For a trial that starts now.
  double seconds_for_trial() const { return deadline_from(session_.seconds()) - session_.seconds(); }

  /// Takes the time that it needs, since there must be a model. Throws if it fails.
  SharedTrial run_default(const Options& options);
  /// Null if the model would be too large, or if `expected` seconds are more than there are.
  SharedTrial run(const Options& options, double expected, const Trial* rival = nullptr);
  /// Any number of them. With `is_due`, the first eight take the time that they need.
  void run_side_by_side(const Options& options, std::span<const LaneSetting> lanes, bool is_due = false);
  /// Whether that can take these options.
  bool suits_lanes(const Options& options) const;

  /// Each is a line of search, with trials that follow from one another. They share the threads.
  void run_together(const std::vector<std::function<void()>>& lines);

 private:
  double deadline_from(double start) const;
  Allowance allowance(bool is_timed) const;
  bool fits_memory(const Options& options) const;

  Session& session_;
  const Arena& arena_;
  Standings& standings_;
  Terms terms_;
  std::atomic<size_t> open_lines_{0};
};

}  // namespace schuss
