#pragma once

#include <string>
#include <vector>

#include "data/batch.h"
#include "train/model_data.h"

namespace schuss {

/// The columns and common sparse features that each, alone, all but determine the label of a sample in random order.
std::vector<std::string> find_leaks(const ModelData& model, const Batch& sample);

}  // namespace schuss
