#pragma once

#include "train/session.h"

namespace schuss {

/// Parses the input once, then makes passes over the stored rows.
ModelData train_on_stored_rows(Session& session, Input& input, const Resumption& resumed);

class Problem;

/// The same, from nothing, on rows that are stored already. The problem must be the session's.
ModelData train_on_problem(Session& session, Problem& problem);

}  // namespace schuss
