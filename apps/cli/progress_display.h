#pragma once

#include "base/stopwatch.h"
#include "schuss/results.h"

namespace schuss::cli {

/// Shows progress on standard error: as one line that redraws itself in a terminal, and otherwise as plain lines at
/// growing intervals.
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
  bool is_drawn_ = false;
  Stopwatch clock_;
  double next_line_ = 0.1;
};

}  // namespace schuss::cli
