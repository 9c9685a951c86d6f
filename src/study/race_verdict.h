#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schuss/studies.h"

namespace schuss {

/// Such as "mini-batch 100, rate 0.3".
std::string name_of(const Contestant& contestant);

/// Comparison::mark, once some descent has finished a pass.
std::optional<double> mark_of(const std::vector<Contestant>& contestants);
bool reaches(double loss, double mark, double baseline);

/// Sets the mark, where each contestant reached it, and the words.
void add_verdict(const Options& options, Comparison& comparison);

}  // namespace schuss
