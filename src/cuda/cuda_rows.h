#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cuda/loaded_module.h"
#include "data/schema.h"
#include "kernels/loss.h"
#include "model/dataset.h"
#include "model/shape.h"

namespace schuss {

struct CudaLimits {
  uint64_t rows;   ///< A pass has no more.
  uint64_t bytes;  ///< Of the GPU's memory, for rows.
};

/// A task on the GPU, and the sending of its rows. Threads make and pack rows while earlier ones are under way.
class CudaRows {
 public:
  using MakePart = std::function<kernels::Rows(size_t part, Dataset::Scratch& scratch)>;

  /// `batch_rows` is 0 for sums over all rows.
  CudaRows(const Shape& shape, const kernels::LossFunction& loss, bool has_weights, uint64_t batch_rows,
           CudaLimits limits, ThreadPool& pool);

  /// How many rows can stay on the GPU.
  uint64_t room() const { return room_; }
  /// Sends the parts from `first` to before `end`, which start at this row of the pass and have about `words` each.
  /// Calls sent(parts, rows) after each shipment, with the first part and row that are still to come.
  void send(size_t first, size_t end, uint64_t row, uint64_t words, const MakePart& make,
            const std::function<void(size_t, uint64_t)>& sent = {});

  /// Calls one of the module's functions on the task.
  template <class Function, class... Arguments>
  void call(Function cuda::LoadedModule::* function, Arguments... arguments) const {
    check((module_.*function)(pass_.get(), arguments...));
  }

 private:
  /// A thread's room for one shipment: the neighbouring parts that go to the GPU together.
  struct Worker {
    std::vector<Dataset::Scratch> scratch;
    std::vector<kernels::Rows> parts;
  };

  static void check(const char* message);
  /// Returns the number of rows.
  uint64_t pack(const std::vector<kernels::Rows>& parts, size_t buffer) const;

  ThreadPool& pool_;
  cuda::LoadedModule module_;
  cuda::Task task_;
  std::unique_ptr<cuda::Pass, decltype(module_.close)> pass_;
  std::vector<Worker> workers_;
  uint64_t room_ = 0;
};

/// Throws unless such rows suit a GPU and there is one.
void check_cuda_takes(const Schema& schema);

}  // namespace schuss
