#pragma once

#include <functional>
#include <vector>

#include "cuda/device_rows.cuh"
#include "cuda/module.h"
#include "cuda/resources.cuh"

namespace schuss::cuda {

/// Brings the rows of each pass to the GPU. As many as fit stay there. The others go through two windows, one being
/// filled while the kernels read the other. module.h describes the calls.
class RowFeed {
 public:
  /// `use` gets the stretches of a pass in order, and must queue its work on `compute`.
  RowFeed(const Task& task, cudaStream_t compute, std::function<void(const DeviceRows&)> use);

  size_t kept_rows() const { return kept_.capacity; }
  void begin();
  StagedRows borrow(size_t buffer, size_t rows);
  void send(size_t buffer, size_t first_row);
  void finish() { use_current_window(); }

 private:
  struct Window {
    DeviceArray<float> memory;
    size_t capacity = 0;
    size_t count = 0;
    Event filled = new_event();
    Event used = new_event();
  };
  struct PinnedBuffer {
    PinnedFloats memory;
    size_t capacity = 0;
    size_t count = 0;
    Event sent = new_event();
  };

  size_t row_floats() const { return task_.stride + (task_.has_weights != 0 ? 2 : 1); }
  StagedRows arrays_in(float* memory, size_t capacity) const;
  void allocate(Window& window, size_t rows) const;
  void use_current_window();

  Task task_;
  cudaStream_t compute_;
  Stream copy_ = new_stream();
  std::function<void(const DeviceRows&)> use_;
  std::vector<PinnedBuffer> buffers_;
  Window kept_;
  Window passing_[2];
  Window* current_ = &kept_;
  size_t position_ = 0;  // rows of this pass that have reached a window
};

}  // namespace schuss::cuda
