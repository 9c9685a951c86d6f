#include "cuda/cuda_objective.h"

namespace schuss {

bool CudaObjective::has_weights() const {
  // A part without rows does not tell.
  Dataset::Scratch scratch;
  kernels::Rows rows;
  for (size_t i = 0; i < dataset_.parts() && rows.count == 0; ++i) rows = dataset_.part(i, scratch);
  return rows.weights != nullptr;
}

double CudaObjective::evaluate(const Weights& weights, Weights& gradient) {
  if (!rows_) rows_.emplace(weights.shape, loss_, has_weights(), 0, limits_, pool_);
  rows_->call(&cuda::LoadedModule::begin, weights.values.data());
  rows_->send(
      kept_parts_, dataset_.parts(), kept_rows_, dataset_.words() / std::max<size_t>(1, dataset_.parts()),
      [&](size_t part, Dataset::Scratch& scratch) { return dataset_.part(part, scratch); },
      [&](size_t parts, uint64_t rows) {
        if (rows <= rows_->room()) std::tie(kept_parts_, kept_rows_) = std::pair(parts, rows);
      });
  total_.assign(weights.shape.size(), 0);
  cuda::Totals totals{};
  rows_->call(&cuda::LoadedModule::finish, total_.data(), &totals);

  row_weight_ = totals.weight;
  const double factor = totals.weight > 0 ? 1 / totals.weight : 0;
  for (size_t i = 0; i < total_.size(); ++i) gradient.values[i] = static_cast<float>(total_[i] * factor);
  return totals.cost * factor;
}

}  // namespace schuss
