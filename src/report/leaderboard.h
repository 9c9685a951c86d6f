#pragma once

#include <string>
#include <vector>

#include "schuss/tune.h"

namespace schuss {

/// The words of these options, as a program would be given them.
std::vector<std::string> option_words(const std::vector<Setting>& settings);

/// The line for a shell that trains with the given options and these.
std::string train_command(const Leaderboard& board, const std::vector<Setting>& settings);

/// The candidates, and how to repeat them.
std::string leaderboard_table(const Leaderboard& board);

}  // namespace schuss
