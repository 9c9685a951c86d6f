#pragma once

#include "engine/site.h"
#include "schuss/options.h"

namespace schuss {

/// Makes objectives on the processor that --device names: over all stored rows, or over those of one shard.
MakeObjective objectives_on_device(const Options& options);

}  // namespace schuss
