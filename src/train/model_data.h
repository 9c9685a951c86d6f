#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/vocabulary.h"
#include "features/scales.h"
#include "features/target.h"
#include "model/weights.h"
#include "schuss/results.h"

namespace schuss {

/// The standard deviation of each scaled feature in a sample of the training rows, to rank weights by.
struct Spreads {
  std::vector<float> dense;
  std::vector<uint32_t> slots;  ///< Ascending: those that the sample had.
  std::vector<float> of_slots;
  float otherwise = 0;

  float of_slot(size_t slot) const;
  void serialize(auto& archive) { archive(dense, slots, of_slots, otherwise); }
};

/// All that a model file holds.
struct ModelData {
  Schema schema;
  std::shared_ptr<Vocabulary> vocabulary = std::make_shared<Vocabulary>();
  Scales scales;
  Target target;
  Weights weights;
  Spreads spreads;
  std::vector<Setting> settings;
  uint64_t rows = 0;

  ModelDescription describe() const;
  /// Throws Malformed unless the parts of a stored model suit each other.
  void check() const;
  /// The same for the model of a running stream, whose weights are elsewhere.
  void check_features() const;
  void serialize(auto& archive) { archive(schema, *vocabulary, scales, target, weights, spreads, settings, rows); }
};

}  // namespace schuss
