#pragma once

#include <memory>
#include <vector>

#include "data/row_store.h"
#include "engine/engine.h"
#include "train/read_all.h"
#include "train/surveyor.h"

namespace schuss {

/// The rows of a run once they are parsed. They lie either in one store or in the shards of an engine. Copies share
/// them.
struct StoredRows {
  std::shared_ptr<Surveyor> surveyor;
  std::vector<uint64_t> shard_rows;
  uint64_t bytes = 0;
  std::shared_ptr<RowStore> store;
  std::shared_ptr<Engine> engine;
};

inline constexpr Surveyor::Limits kStoredSample{.sample_rows = size_t{1} << 17, .sample_bytes = size_t{24} << 20};

/// What is left for rows once the sample, the windows under way and an ordinary model have their share.
uint64_t memory_for_rows(const Options& options);

/// Reads the input in this process. `known` is as for read_all().
StoredRows store_rows(Session& session, Input& input, const ModelData* known, Reading& reading);

/// Other processes that read and hold the rows of a run.
class RemoteRows {
 public:
  virtual ~RemoteRows() = default;
  virtual uint64_t usual_shards() const = 0;
  /// Only the head of the input is read here.
  virtual StoredRows store_rows(Session& session, Input& input, const ModelData* known, Reading& reading) = 0;
};

}  // namespace schuss
