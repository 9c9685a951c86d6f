#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "data/schema.h"
#include "features/classes.h"

namespace schuss {

/// Says what is wrong with a new spelling of a class, if anything is.
using LabelGate = std::function<std::optional<std::string>(std::string_view)>;

/// For a first reading. Labels that were taken for two classes, because they were two numbers, must stay so.
LabelGate gate_for_new_labels(const Schema& schema, const Options& options);
/// Refers to the classes.
LabelGate gate_for_known_classes(const Classes& classes);

}  // namespace schuss
