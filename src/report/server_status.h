#pragma once

#include <string>
#include <string_view>

#include "schuss/results.h"

namespace schuss {

/// What GET /status tells.
struct ServerStatus {
  std::string_view state;  ///< learning, read-only or refusing.
  std::string trouble;     ///< Why it refuses to learn.
  double seconds = 0;      ///< Since its start.
  uint64_t predicted_rows = 0;
  uint64_t pending_predictions = 0;
  uint64_t rows = 0;  ///< Those of a trained model included.
  double cost = 0;
  bool follows_drift = false;
  Summary summary;
};

}  // namespace schuss
