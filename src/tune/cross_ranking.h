#pragma once

#include <string>
#include <vector>

#include "train/problem.h"

namespace schuss {

/// Pairs of columns on which the errors of a linear model of this problem's rows depend together, beyond chance. They
/// come as values for --cross, and each is the best after those before it.
std::vector<std::string> rank_crosses(const Problem& problem, const ModelData& model, size_t most, ThreadPool& pool);

}  // namespace schuss
