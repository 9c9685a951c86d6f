#pragma once

#include "base/stopwatch.h"
#include "schuss/results.h"

namespace schuss::cli {

/// Shows progress on standard error: in a terminal as one line that redraws itself, with the curve of the cost, and
/// otherwise as plain lines at growing intervals.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { clear(); }

  void show(const Progress& progress);
  void clear();

 private:
  bool is_terminal_;
  bool has_unicode_;
  bool is_drawn_ = false;
  Stopwatch clock_;
  double next_line_ = 0.1;
};

}  // namespace schuss::cli
