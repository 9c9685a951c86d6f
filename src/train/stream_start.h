#pragma once

#include "features/running_scales.h"
#include "train/session.h"

namespace schuss {

/// What a stream knows before it learns from its first row.
struct StreamStart {
  ModelData model;  ///< With the starting weights and the running part of the scales.
  float weight_factor = 1;
  std::optional<RunningScales> running_scales;  ///< Empty under --no-scale.
  double rate = 0;
};

/// Looks at the head of the input: for kinds, classes and scales unless `known` has them, and for the rate.
StreamStart start_stream(Session& session, const Input& input, const ModelData* known);

}  // namespace schuss
