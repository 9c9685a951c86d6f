#include "cuda/row_feed.cuh"

#include <algorithm>

namespace schuss::cuda {
namespace {

/// Enough that a launch costs little beside the copy.
constexpr size_t kPassingBytes = size_t{32} << 20;

/// Leaves some for the driver, which loads kernels on their first use.
size_t usable_memory() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free - std::min(free / 2, size_t{512} << 20);
}

}  // namespace

RowFeed::RowFeed(const Task& task, cudaStream_t compute, std::function<void(const DeviceRows&)> use)
    : task_(task), compute_(compute), use_(std::move(use)), buffers_(task.buffers) {
  const size_t row_bytes = row_floats() * sizeof(float);
  const size_t room = std::min<size_t>(task.memory, usable_memory()) / row_bytes;
  if (task.most_rows <= room) {
    allocate(kept_, task.most_rows);
    return;
  }
  const size_t passing = std::max(kCutRows, std::min(room / 4, kPassingBytes / row_bytes) / kCutRows * kCutRows);
  for (Window& window : passing_) allocate(window, passing);
  if (task.batch_rows > 0) return;  // shuffled batches would mix kept rows with the others
  allocate(kept_, (room - std::min(room, 2 * passing)) / kCutRows * kCutRows);
}

void RowFeed::allocate(Window& window, size_t rows) const {
  window.memory = device_array<float>(rows * row_floats());
  window.capacity = rows;
}

StagedRows RowFeed::arrays_in(float* memory, size_t capacity) const {
  float* labels = memory + capacity * task_.stride;
  return {memory, labels, task_.has_weights != 0 ? labels + capacity : nullptr};
}

void RowFeed::begin() {
  current_ = &kept_;
  position_ = kept_.count;
  const bool awaits_rows = kept_.count == 0 && kept_.capacity > 0;
  if (!awaits_rows) use_current_window();
}

StagedRows RowFeed::borrow(size_t buffer, size_t rows) {
  PinnedBuffer& pinned = buffers_.at(buffer);
  check(cudaEventSynchronize(pinned.sent.get()));
  if (rows > pinned.capacity) {
    const size_t capacity = rows + rows / 4;
    pinned.memory = pinned_floats(capacity * row_floats());
    pinned.capacity = capacity;
  }
  pinned.count = rows;
  return arrays_in(pinned.memory.get(), pinned.capacity);
}

void RowFeed::send(size_t buffer, size_t first_row) {
  const PinnedBuffer& pinned = buffers_.at(buffer);
  const size_t end = first_row + pinned.count;
  if (first_row > position_ || end > task_.most_rows) throw std::logic_error("rows were sent out of turn");
  const StagedRows from = arrays_in(pinned.memory.get(), pinned.capacity);
  while (position_ < end) {
    Window& window = *current_;
    const StagedRows to = arrays_in(window.memory.get(), window.capacity);
    const size_t rows = std::min(end - position_, window.capacity - window.count);
    const auto copy = [&](float* target, const float* source, size_t floats_a_row) {
      check(cudaMemcpyAsync(target + window.count * floats_a_row, source + (position_ - first_row) * floats_a_row,
                            rows * floats_a_row * sizeof(float), cudaMemcpyHostToDevice, copy_.get()));
    };
    copy(to.values, from.values, task_.stride);
    copy(to.labels, from.labels, 1);
    if (task_.has_weights != 0) copy(to.weights, from.weights, 1);
    window.count += rows;
    position_ += rows;
    if (window.count == window.capacity) use_current_window();
  }
  check(cudaEventRecord(pinned.sent.get(), copy_.get()));
}

void RowFeed::use_current_window() {
  const Window& window = *current_;
  if (window.count > 0) {
    check(cudaEventRecord(window.filled.get(), copy_.get()));
    check(cudaStreamWaitEvent(compute_, window.filled.get()));
    const StagedRows arrays = arrays_in(window.memory.get(), window.capacity);
    use_({position_ - window.count, window.count, task_.columns, task_.stride, arrays.values, arrays.labels,
          arrays.weights});
    check(cudaEventRecord(window.used.get(), compute_));
  }
  current_ = current_ == &passing_[0] ? &passing_[1] : &passing_[0];
  current_->count = 0;
  check(cudaStreamWaitEvent(copy_.get(), current_->used.get()));
}

}  // namespace schuss::cuda
