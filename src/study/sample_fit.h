#pragma once

#include <optional>

#include "data/pass_order.h"
#include "optim/preconditioner.h"
#include "train/plan.h"

namespace schuss {

/// Some of a problem's rows.
struct Subset {
  uint64_t rows = 0;
  Dataset at_hand;                 ///< All of them, unless there is a range.
  std::optional<RankRange> range;  ///< Of the stored rows.
};

/// Fits a subset in the way that a default run would fit all rows: exactly where that is affordable, and otherwise by
/// descent until the validation loss stops falling.
class SampleFitter {
 public:
  /// Runs the searches of a default run.
  SampleFitter(Session& session, Problem& problem);

  bool is_exact() const { return plan_.uses_lbfgs; }
  /// An exact fit starts from `earlier` unless that is empty. Safe on many threads, each with its own pool.
  Weights fit(const Subset& subset, const Dataset& validation, Weights earlier, ThreadPool& pool) const;

 private:
  Penalty penalty_for(uint64_t rows) const;
  Weights solve(const Subset& subset, Weights start, ThreadPool& pool) const;
  Weights descend(const Subset& subset, const Dataset& validation, ThreadPool& pool) const;

  const Session& session_;
  const Problem& problem_;
  Plan plan_;
  std::optional<SecondMoments> moments_;
};

}  // namespace schuss
