#pragma once

#include <string>
#include <vector>

#include "schuss/options.h"

namespace schuss {

/// For a POSIX shell, each after a space.
std::string shell_words(const std::vector<std::string>& words);

/// The line for a POSIX shell that makes this call.
std::string command_line(Command command, const std::vector<std::string>& data, const Options& options);

}  // namespace schuss
