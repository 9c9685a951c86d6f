#pragma once

#include <string>
#include <vector>

namespace schuss {

/// Throws UsageError if writing `output` would replace one of the inputs, under any of its names.
void check_is_no_input(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace schuss
