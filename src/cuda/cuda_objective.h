#pragma once

#include <optional>

#include "cuda/cuda_rows.h"
#include "model/objective.h"

namespace schuss {

/// Sums over dense rows on a GPU. Rows that do not fit there are made and sent again for each evaluation.
/// The order of the additions depends on the rows and the kind of GPU, and not on how many fit.
class CudaObjective : public Objective {
 public:
  CudaObjective(Dataset dataset, const kernels::LossFunction& loss, CudaLimits limits, ThreadPool& pool)
      : dataset_(std::move(dataset)), loss_(loss), limits_(limits), pool_(pool) {}

  double evaluate(const Weights& weights, Weights& gradient) override;

 private:
  bool has_weights() const;

  Dataset dataset_;
  kernels::LossFunction loss_;
  CudaLimits limits_;
  ThreadPool& pool_;
  std::optional<CudaRows> rows_;  // from the first evaluation on, which tells the shape
  Buffer<double> total_;
  size_t kept_parts_ = 0;   // those that are wholly on the GPU
  uint64_t kept_rows_ = 0;  // in them
};

}  // namespace schuss
