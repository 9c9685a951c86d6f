#pragma once

#include "cli/call.h"

namespace schuss::cli {

/// Results go to standard output; progress and warnings to standard error.
void run(const Call& call);

}  // namespace schuss::cli
