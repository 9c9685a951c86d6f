#pragma once

#include <string>

#include "schuss/results.h"

namespace schuss {

/// With a bar and the curve of the cost, in at most `width` characters.
std::string progress_line(const Progress& progress, size_t width, bool has_unicode);
/// The stage and the figures alone, for a log.
std::string plain_progress_line(const Progress& progress);

}  // namespace schuss
