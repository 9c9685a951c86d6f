#include "data/batch.h"

namespace schuss {
namespace {

/// Either side may be left out, and then has the usual value throughout.
void append_values(Buffer<float>& values, size_t before, const float* more, size_t count, float usual) {
  if (more == nullptr && values.empty()) return;
  values.resize(before, usual);
  more != nullptr ? values.insert(values.end(), more, more + count) : values.insert(values.end(), count, usual);
}

}  // namespace

void Batch::append(const kernels::Rows& more) {
  columns = more.columns;
  dense.resize((count + more.count) * more.stride);
  std::copy_n(more.dense, more.count * more.stride, dense.data() + count * more.stride);
  labels.insert(labels.end(), more.labels, more.labels + more.count);
  append_values(weights, count, more.weights, more.count, 1);
  append_values(offsets, count, more.offsets, more.count, 0);
  if (more.starts != nullptr) {
    if (starts.empty()) starts.assign(count + 1, 0);
    const uint32_t before = starts.back();
    const std::span<const uint32_t> new_slots = more.all_slots();
    for (size_t r = 1; r <= more.count; ++r) starts.push_back(before + more.starts[r] - more.starts[0]);
    slots.resize(before);
    slots.insert(slots.end(), new_slots.begin(), new_slots.end());
    slots.resize(slots.size() + kernels::kLookAhead, 0);
    append_values(values, before, more.values != nullptr ? more.values + more.starts[0] : nullptr, new_slots.size(), 1);
  }
  count += more.count;
}

void Batch::clear() {
  count = 0;
  for (Buffer<float>* part : {&dense, &values, &labels, &weights, &offsets}) part->clear();
  starts.clear();
  slots.clear();
}

}  // namespace schuss
