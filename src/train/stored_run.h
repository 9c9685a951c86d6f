#pragma once

#include "train/session.h"

namespace schuss {

/// Parses the input once, then makes passes over the stored rows.
ModelData train_on_stored_rows(Session& session, Input& input, const Resumption& resumed);

}  // namespace schuss
