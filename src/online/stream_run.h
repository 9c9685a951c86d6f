#pragma once

#include "formats/input.h"
#include "train/session.h"

namespace schuss {

/// One pass in the order of arrival, in memory that does not grow with the rows.
ModelData train_on_stream(Session& session, Input& input, const Resumption& resumed);

}  // namespace schuss
