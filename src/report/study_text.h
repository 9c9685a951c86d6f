#pragma once

// The plots and tables of curve and compare, for a terminal.

#include <string>

#include "schuss/studies.h"

namespace schuss {

std::string curve_plot(const LearningCurve& curve);
std::string curve_table(const LearningCurve& curve);
std::string comparison_plot(const Comparison& comparison);
std::string comparison_table(const Comparison& comparison);

}  // namespace schuss
