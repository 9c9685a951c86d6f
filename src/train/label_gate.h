#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "data/schema.h"
#include "features/classes.h"
#include "formats/reader.h"

namespace schuss {

/// For a first reading. Labels that were taken for two classes, because they were two numbers, must stay so.
LabelGate gate_for_new_labels(const Schema& schema, const Options& options, Classes seen = {});
/// Refers to the classes.
LabelGate gate_for_known_classes(const Classes& classes);

}  // namespace schuss
