#pragma once

#include "data/row_sample.h"
#include "data/vocabulary.h"
#include "features/target.h"
#include "train/session.h"

namespace schuss {

/// A bounded sample of the rows of --validate. Its new spellings of classes join `labels`.
RowSample read_validation_file(Session& session, const Schema& schema, const Vocabulary& vocabulary,
                               const Target& target, Vocabulary& labels);

/// Fails now if the file lacks columns, since a stream reads it only when its own rows are gone.
void check_validation_file(const Session& session, const Schema& schema);

}  // namespace schuss
