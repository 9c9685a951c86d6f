#pragma once

#include <memory>
#include <vector>

#include "schuss/tune.h"
#include "study/row_means.h"
#include "train/model_data.h"

namespace schuss {

/// The share of a loss below which a gain does not pay for more options.
inline constexpr double kWorthwhileGain = 0.002;

/// A candidate with all that its runs have shown.
struct Trial {
  Options options;  ///< For train(), without --hold-out.
  Candidate line;
  RowMeans row_losses{0};  ///< On the judged rows of all folds.
  /// These two are from the first fold. Candidates that ran side by side have no model.
  std::shared_ptr<ModelData> model;
  Summary summary;

  bool finished() const { return line.fate == Candidate::Fate::kFinished; }
};

using SharedTrial = std::shared_ptr<const Trial>;

}  // namespace schuss
