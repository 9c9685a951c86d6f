#pragma once

#include "data/batch.h"
#include "features/scales.h"
#include "features/target.h"
#include "kernels/columns.h"

namespace schuss {

using kernels::Records;
class LentEntries;

/// Turns raw records into batches. It only refers to its parts, so it follows their changes.
struct Featuriser {
  Layout layout;
  const Scales& scales;
  const Target& target;
  const LabelCoding& coding;
  std::span<const uint32_t> renumbering{};  ///< If not empty, the slot to use in place of each.
  bool adds_crosses = true;  ///< A stream appends them itself, once its running scales have had their say.

  /// With `lent`, the records are its heads.
  void fill(Records records, Batch& batch, const LentEntries* lent = nullptr) const;
  void fill_features(Records records, Batch& batch) const;
  void fill_labels(Records records, Batch& batch) const;
  /// About how much larger knots and crosses make a row of features than its record.
  size_t added_words(const uint32_t* record) const;
  bool gives_weights() const { return layout.has_weight || !coding.weight_of_code.empty(); }

  Batch batch_of(Records records) const {
    Batch batch;
    fill(records, batch);
    return batch;
  }
};

}  // namespace schuss
