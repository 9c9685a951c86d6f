#pragma once

#include "base/thread_pool.h"
#include "features/running_scales.h"
#include "online/first_kinds.h"
#include "train/model_data.h"

namespace schuss {

/// What a stream knows before it learns from its first row.
struct StreamStart {
  ModelData model;  ///< With the starting weights and the running part of the scales.
  Vocabulary labels = Vocabulary::for_labels();
  std::optional<float> weight_factor;           ///< Empty where no rows have shown it yet.
  std::optional<RunningScales> running_scales;  ///< Empty under --no-scale.
  double rate = 0;
  bool follows_drift = false;
  bool is_interim = false;  ///< No model is taken from it, so it needs no average.
};

/// Some first rows, and what they show.
struct Head {
  const FirstRows& first_rows;
  size_t rows;
  const Kinds& kinds;
  std::span<const std::string> classes;  ///< That were named beforehand.
  /// kInterim is a start that is soon to be replaced, kComplete one from which the stream goes on.
  enum class Extent : uint8_t { kInterim, kComplete, kEverything } extent;
  std::optional<double> rate;  ///< To take without a search.
};

/// Takes classes, scales and the rate from the head. `block` gets its records, ready to be learned.
StreamStart start_stream(const Options& options, const Head& head, ThreadPool& pool, Block& block);

/// Goes on from a trained model, whose settings the options must have adopted.
StreamStart start_stream(const Options& options, const ModelData& known);

}  // namespace schuss
