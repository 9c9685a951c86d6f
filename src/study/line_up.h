#pragma once

#include <vector>

#include "schuss/options.h"

namespace schuss {

/// For each batch size and rate, the options with which train would run that descent. Batch descents come last.
/// Throws UsageError for a wrong list.
std::vector<Options> line_up(const Options& options);

}  // namespace schuss
