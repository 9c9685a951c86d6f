#pragma once

#include "tune/contest.h"

namespace schuss {

/// The best of each kind of model that a search has found. Any may be null.
struct Finalists {
  SharedTrial linear;
  SharedTrial network;
  SharedTrial factors;
};

/// Changes one thing at a time, for as long as that pays, in all that the default run's options leave open.
Finalists explore(Contest& contest, const SharedTrial& default_run);

/// Tries eight rates and penalties round those that a linear trial chose, side by side.
void try_rates_and_penalties(Contest& contest, const Trial& linear);

}  // namespace schuss
