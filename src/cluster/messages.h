#pragma once

#include <memory>
#include <string_view>

#include "data/schema.h"
#include "engine/sum_tree.h"

namespace schuss {

// Every message starts with the version of schuss, and requests and sums go on with the kind of their round.

/// Reusing a writer saves fresh pages for each large message.
ArchiveWriter& begin_message(ArchiveWriter& archive);
/// Throws unless it comes from this version.
ArchiveReader open_message(std::string_view bytes);

/// An empty request of this kind, to load one into or to make its sums.
std::unique_ptr<Round> blank_round(RoundKind kind);

/// What a worker needs to store the pieces of a shard.
struct Placement {
  Verbatim<Layout> layout;
  uint64_t shards = 1;
  uint64_t bytes = 0;  ///< Of all shards.

  void serialize(auto& archive) { archive(layout, shards, bytes); }
};

}  // namespace schuss
