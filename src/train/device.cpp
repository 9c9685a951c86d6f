#include "train/device.h"

#include "cuda/cuda_objective.h"

namespace schuss {

MakeObjective objectives_on_device(const Options& options) {
  return [device = options.device, memory = options.device_memory](const Dataset& dataset, uint64_t rows,
                                                                   const kernels::LossFunction& loss,
                                                                   ThreadPool& pool) -> std::unique_ptr<Objective> {
    if (device != Device::kCuda) return std::make_unique<CpuObjective>(dataset, loss, pool);
    const CudaLimits limits{.rows = rows, .bytes = memory.value_or(UINT64_MAX)};
    return std::make_unique<CudaObjective>(dataset, loss, limits, pool);
  };
}

}  // namespace schuss
