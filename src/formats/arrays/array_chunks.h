#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/arrays/array.h"
#include "formats/origin.h"

namespace schuss {

/// Gives batches in order, and then null.
using NextBatch = std::function<std::shared_ptr<const ArrayBatch>()>;

/// Batches that are all in memory.
class BatchesInMemory : public Origin {
 public:
  virtual const Source& source() const = 0;
  virtual std::span<const std::shared_ptr<ArrayBatch>> batches() const = 0;
};

/// `names` has one for each column, or only empty ones.
Source array_source(std::string name, std::vector<std::string> names);

/// Cuts batches into chunks in a way that does not depend on where one batch ends and the next begins. The position
/// runs up to `size` over `rows` rows, where those are known.
std::unique_ptr<ChunkStream> cut_arrays(std::shared_ptr<const Source> source, NextBatch next,
                                        const ReadRequest& request, uint64_t rows = 0, uint64_t size = 0);

}  // namespace schuss
