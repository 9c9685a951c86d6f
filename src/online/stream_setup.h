#pragma once

// How a stream is made outside a run of `train`, and what it tells of itself.

#include <memory>

#include "online/stream.h"

namespace schuss {

/// Whether an option of `train` means something without a run: not those for files, passes and the like.
bool suits_lone_stream(const OptionSpec& spec);

/// `classes` are those that are known to come.
std::unique_ptr<Stream> new_stream(Options options, std::vector<std::string> classes = {}, bool takes_weights = false);
/// Goes on from the stream in a checkpoint, or else from the model. `name` is for messages.
std::unique_ptr<Stream> stream_from(const ModelFile& file, Options options, std::string_view name,
                                    bool takes_weights = false);

/// A checkpoint's bytes.
std::string bytes_of(const Stream& stream);
/// Without a verdict.
Summary summary_of(const Stream& stream);

}  // namespace schuss
