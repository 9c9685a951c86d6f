#pragma once

#include <span>
#include <string_view>

#include "formats/arrays/array.h"
#include "formats/profile.h"
#include "formats/source.h"

namespace schuss {

/// Throws for a column of lists, structures and the like.
Array usable_column(const ArrayBatch& batch, size_t position, std::string_view name);

/// Profile::add() for a chunk of slices.
void profile_arrays(const Schema& schema, const Chunk& chunk, size_t most_rows, bool all_labels,
                    std::span<ColumnProfile> profiles);

}  // namespace schuss
