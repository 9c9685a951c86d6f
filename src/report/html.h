#pragma once

// Results as one page that needs no other file. The page's own parts are in page/.

#include <string>
#include <string_view>

#include "schuss/studies.h"
#include "schuss/tune.h"

namespace schuss {

/// The inspection is empty if the run left no model.
std::string to_html(const Summary& summary, const Inspection& inspection, std::string_view command_line);
std::string to_html(const LearningCurve& curve, std::string_view command_line);
std::string to_html(const Comparison& comparison, std::string_view command_line);
std::string to_html(const Leaderboard& board, const Inspection& inspection, std::string_view command_line);
/// For a server. It holds no data, and asks its own origin for /status.
std::string live_page();

}  // namespace schuss
