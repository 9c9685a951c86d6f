#pragma once

#include <memory>
#include <vector>

#include "cuda/loaded_module.h"
#include "data/schema.h"
#include "model/objective.h"

namespace schuss {

/// Sums over dense rows on a GPU. Rows that do not fit there are made and sent again for each evaluation.
/// The order of the additions depends on the rows and the kind of GPU, and not on how many fit.
class CudaObjective : public Objective {
 public:
  struct Limits {
    uint64_t rows;   ///< The dataset has no more.
    uint64_t bytes;  ///< Of the GPU's memory, for rows.
  };

  CudaObjective(Dataset dataset, const kernels::LossFunction& loss, Limits limits, ThreadPool& pool);

  double evaluate(const Weights& weights, Weights& gradient) override;

 private:
  /// A thread's room for one shipment: the neighbouring parts that go to the GPU together.
  struct Worker {
    std::vector<Dataset::Scratch> scratch;
    std::vector<kernels::Rows> parts;
  };

  void send_rows();
  /// Returns the number of rows.
  uint64_t pack(size_t shipment, Worker& worker, size_t buffer) const;

  Dataset dataset_;
  ThreadPool& pool_;
  cuda::LoadedModule module_;
  cuda::Task task_{};
  std::unique_ptr<cuda::Pass, decltype(module_.close)> pass_;
  std::vector<Worker> workers_;
  size_t parts_in_shipment_;
  Buffer<double> total_;

  uint64_t room_in_rows_ = 0;
  size_t kept_shipments_ = 0;  // those that are wholly on the GPU
  uint64_t kept_rows_ = 0;     // in them
};

/// Throws unless such rows suit a GPU and there is one.
void check_cuda_takes(const Schema& schema);

}  // namespace schuss
