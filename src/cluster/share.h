#pragma once

#include <string>
#include <vector>

#include "formats/reader.h"
#include "schuss/cluster.h"

namespace schuss {

/// What a round over the input works on.
struct Share {
  const Worker::Share& part;
  const TakeBytes& take_frame;
  const std::atomic<bool>* stop;
};

/// The options that shape a result, as they travel.
struct SentOptions {
  std::vector<Setting> settings;

  static SentOptions of(const Options& options);
  Options options() const;
  void serialize(auto& archive) { archive(settings); }
};

/// How the reading of some consecutive shares went.
struct ShareTally {
  uint64_t rows = 0;
  RowsLeftOut left_out;
  std::string bad_input;  ///< The message of the first row that ended a reading, if any did.
  bool is_bad_shape = false;

  // A share cannot know how many lines of its first source lie before it. Adding puts that right in messages.
  bool has_blocks = false;
  bool has_source_start = false;
  std::string continued_source;
  uint64_t first_byte = 0;    ///< In that source.
  uint64_t lines = 0;         ///< Of the last source.
  bool is_cut_short = false;  ///< So those are too few.

  void add(ShareTally& later);
  /// Throws BadInput if there was any.
  void check() const;
  void serialize(auto& archive) {
    archive(rows, left_out.unlabelled, left_out.skipped, left_out.first_skipped, left_out.doubts, bad_input,
            is_bad_shape, has_blocks, has_source_start, continued_source, first_byte, lines, is_cut_short);
  }
};

/// `schema` is what the share's sources must suit.
ShareTally read_share(const Share& share, const Options& options, const Schema& schema, Reader& reader,
                      const Reader::Stages& stages, ThreadPool& pool);

}  // namespace schuss
