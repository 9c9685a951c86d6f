#pragma once

#include <string>

#include "report/server_status.h"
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
std::string to_json(const ServerStatus& status, bool with_trace);
/// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
/// Only what pack() fills in.
std::string packing_to_json(const Summary& summary);

}  // namespace schuss
