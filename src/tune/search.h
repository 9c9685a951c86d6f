#pragma once

#include "schuss/tune.h"
#include "train/problem.h"

namespace schuss {

struct SearchResult {
  std::shared_ptr<ModelData> model;
  Leaderboard leaderboard;
};

/// The session's time in seconds, from its start.
double time_budget(const Options& options);

/// Finds the best candidate and trains it on all rows. Reports no progress, so that it can run on any thread.
/// After `stop` it gives the best model so far, with only the leaderboard's settings, or throws if there is none.
SearchResult search(Session& session, const Problem& whole, const std::atomic<bool>& stop);

}  // namespace schuss
