#include "train/device.h"

#include "cuda/cuda_objective.h"

namespace schuss {

std::unique_ptr<Objective> objective_on_device(Session& session, const Problem& problem, const Dataset& rows,
                                               const kernels::LossFunction& loss) {
  const Options& options = session.options();
  if (options.device != Device::kCuda) return std::make_unique<CpuObjective>(rows, loss, session.pool());
  const CudaObjective::Limits limits{.rows = problem.rows(), .bytes = options.device_memory.value_or(UINT64_MAX)};
  return std::make_unique<CudaObjective>(rows, loss, limits, session.pool());
}

}  // namespace schuss
