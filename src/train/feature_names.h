#pragma once

#include <string>
#include <vector>

#include "train/model_data.h"

namespace schuss {

/// The names of the dense columns, without the intercept.
std::vector<std::string> dense_names(const ModelData& model);

/// column=level, column:word, namespace^feature or a LIBSVM index.
std::string token_name(const Schema& schema, uint32_t field, std::string_view text);

/// Empty for a hashed slot.
std::string slot_name(const ModelData& model, size_t slot);

}  // namespace schuss
