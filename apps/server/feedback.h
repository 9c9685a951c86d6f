#pragma once

#include "server/durable_stream.h"
#include "server/http.h"
#include "server/pending_rows.h"

namespace schuss::server {

/// Labels, joined to the rows that were predicted under their ids.
struct Feedback {
  std::string rows = R"({"rows":[)";  ///< As the body of a request to learn.
  std::vector<UsedKey> keys;
  std::vector<std::string> ids;
  uint64_t duplicates = 0;  ///< Labels that were learned before.
};

/// Each item has an id, a label and perhaps a weight. Takes the stream's mutex. Throws if any item is wrong.
Feedback join_feedback(std::span<const Row> items, DurableStream& durable, PendingRows& pending, double now);

}  // namespace schuss::server
