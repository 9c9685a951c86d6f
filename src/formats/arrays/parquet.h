#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/origin.h"

namespace schuss {

inline constexpr std::string_view kParquetMagic = "PAR1";

/// Reads the columns that the request needs, batch by batch. `folder`, which may be empty, is the one that the user
/// named. Each folder below it that is called name=value adds a column, as Spark and Hive write partitions.
std::unique_ptr<ChunkStream> open_parquet(const std::string& path, const std::string& folder, uint64_t size,
                                          const ReadRequest& request);

}  // namespace schuss
