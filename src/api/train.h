#pragma once

#include "schuss/schuss.h"

namespace schuss {

class RemoteRows;

/// train(), with the rows in other processes unless `remote` is null.
Training train_on(RemoteRows* remote, const Data& data, const Options& options, const Observer& observer);

}  // namespace schuss
