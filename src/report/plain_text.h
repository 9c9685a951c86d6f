#pragma once

// Results for people to read in a terminal.

#include <string>

#include "schuss/results.h"
#include "schuss/studies.h"
#include "schuss/tune.h"

namespace schuss {

std::string to_text(const Summary& summary);
std::string to_text(const Evaluation& evaluation);
std::string to_text(const Inspection& inspection, size_t most_weights);
std::string to_text(const LearningCurve& curve);
std::string to_text(const Comparison& comparison);
std::string to_text(const Leaderboard& board);
/// Only what pack() fills in.
std::string packing_to_text(const Summary& summary);

}  // namespace schuss
