#pragma once

// Reads a run's trace and says in words how it went. docs/convergence.md gives the method.

#include <string_view>

#include "schuss/results.h"

namespace schuss {

std::string_view name_of(Convergence state);

/// By more than luck would give a sample of that size.
bool beats_baseline(const Evaluation& evaluation);

Diagnosis diagnose(const Summary& summary);

}  // namespace schuss
