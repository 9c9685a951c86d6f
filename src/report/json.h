#pragma once

#include <string>

#include "schuss/results.h"
#include "schuss/studies.h"
#include "schuss/tune.h"

namespace schuss {

std::string to_json(const Summary& summary);
std::string to_json(const Evaluation& evaluation);
std::string to_json(const Inspection& inspection);
std::string to_json(const LearningCurve& curve);
std::string to_json(const Comparison& comparison);
std::string to_json(const Leaderboard& board);
/// Only what pack() fills in.
std::string packing_to_json(const Summary& summary);

}  // namespace schuss
