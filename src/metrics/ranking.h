#pragma once

#include <array>
#include <cstdint>

#include "base/buffer.h"

namespace schuss {

/// The area under the ROC curve. Exact up to two million rows of a class; beyond, neighbouring scores are pooled,
/// so that memory stays bounded.
class Ranking {
 public:
  void add(float score, bool is_positive, float weight);
  /// NaN unless there are rows of both classes.
  double auc();

  void merge(const Ranking& other);
  void serialize(auto& archive) { archive(entries_[0], entries_[1]); }

 private:
  // For each class: the score's place in the order of floats, then the bits of the weight, so that integers sort it.
  std::array<Buffer<uint64_t>, 2> entries_;
};

}  // namespace schuss
