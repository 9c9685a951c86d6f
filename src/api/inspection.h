#pragma once

#include "train/model_data.h"

namespace schuss {

Inspection inspect_model(const ModelData& model);

}  // namespace schuss
