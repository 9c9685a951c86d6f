#pragma once

#include <string>

#include "schuss/results.h"

namespace schuss {

/// The steps of the trace, then its batches. docs/convergence.md describes the columns.
std::string trace_csv(const Summary& summary);

}  // namespace schuss
