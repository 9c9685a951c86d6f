#pragma once

#include <memory>

#include "model/objective.h"
#include "train/problem.h"

namespace schuss {

/// A problem's stored rows within a range of ranks, wherever they lie. Refers to the session and the problem.
class RowSet {
 public:
  RowSet(Session& session, const Problem& problem, RankRange range);

  std::unique_ptr<Objective> objective(const kernels::LossFunction& loss) const;

 private:
  Session& session_;
  const Problem& problem_;
  RankRange range_;
  Dataset dataset_;  // unless they are in shards
};

}  // namespace schuss
