#pragma once

#include "formats/json_rows.h"
#include "online/chunk_group.h"
#include "online/stream.h"

namespace schuss::server {

/// The rows of a request, as it sent them.
struct Body {
  std::optional<Format> format;  ///< Empty for {"rows": [...]}.
  std::string_view text;         ///< JsonRows::kPadding bytes after it must be readable.
};

/// Makes the text fit for a Body.
std::string_view with_padding(std::string& text);

/// Hands the bodies of one request after another to the readers that files go through.
class RequestRows {
 public:
  /// Cells under the `ignored` names may hold anything.
  RequestRows(Options options, std::vector<std::string> ignored);

  /// Valid until the next call. Throws for a body that has not the shape of its format, or would take
  /// too much memory in this stream.
  Arrival read(const Body& body, const Stream& stream);
  /// The same for a caller that need not see all rows at once. One part at a time stays in the cache.
  void read_in_parts(const Body& body, const Stream& stream, const std::function<void(Arrival)>& visit);

 private:
  Input open(const Body& body, const Stream& stream, std::shared_ptr<const Source> earlier) const;

  Options options_;
  JsonRows json_;
  ChunkGroup group_;
  Chunk part_;
};

}  // namespace schuss::server
