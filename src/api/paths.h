#pragma once

#include <string>
#include <vector>

#include "schuss/options.h"

namespace schuss {

/// Throws UsageError if a file that the options would write is also read or written, under any of its names, and Error
/// if a server is writing it. `inputs` are files and folders, beside those that the options name.
void check_outputs(Command command, std::vector<std::string> inputs, const Options& options);
/// Throws UsageError if the shell has sent standard output to one of those files.
void check_standard_output(std::vector<std::string> inputs, const Options& options);

}  // namespace schuss
