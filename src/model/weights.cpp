#include "model/weights.h"

#include <algorithm>
#include <cmath>

#include "base/archive.h"

#include "kernels/vectors.h"

namespace schuss {

void Weights::set_intercepts(std::span<const float> scores) {
  for (size_t k = 0; k < (shape.is_linear() ? shape.width : shape.outputs); ++k) values[shape.intercept(k)] = scores[k];
}

bool Weights::is_finite() const { return std::isfinite(kernels::sum(values)); }

void Weights::extend(size_t slots) {
  if (slots <= shape.slots) return;
  shape = shape.grown_to(slots);
  values.resize(shape.size(), 0);
}

void Weights::reorder_classes(const std::vector<size_t>& order) {
  if (std::ranges::is_sorted(order)) return;
  // A network's classes differ in its last layer alone.
  const bool is_network = shape.kind == ModelKind::kMlp;
  const Layer last = shape.last_layer();
  const size_t each = shape.kind == ModelKind::kFm ? shape.factor_block() : 1;
  std::vector<float> old(last.width);
  for (size_t at = last.offset; at < (is_network ? last.end() : values.size()); at += last.width) {
    float* feature = &values[at];
    if (shape.score_width() == 1) {
      for (size_t k = 0; k <= shape.rank; ++k) feature[k] = 0 - feature[k];  // a zero stays positive
      continue;
    }
    std::copy_n(feature, last.width, old.begin());
    for (size_t k = 0; k < order.size(); ++k) std::copy_n(&old[order[k] * each], each, feature + k * each);
  }
}

void Weights::compress(Buffer<uint64_t>& present, Buffer<float>& non_zeros) const {
  present.resize((values.size() + 63) / 64);
  non_zeros.resize(values.size());
  float* next = non_zeros.data();
  for (size_t word = 0; word < present.size(); ++word) {
    uint64_t bits = 0;
    const float* part = values.data() + 64 * word;
    for (size_t i = 0, count = std::min<size_t>(64, values.size() - 64 * word); i < count; ++i) {
      const uint64_t is_present = (std::bit_cast<uint32_t>(part[i]) << 1) != 0 ? 1 : 0;
      *next = part[i];
      next += is_present;
      bits |= is_present << i;
    }
    present[word] = bits;
  }
  non_zeros.resize(static_cast<size_t>(next - non_zeros.data()));
}

void Weights::expand(const Buffer<uint64_t>& present, const Buffer<float>& non_zeros) {
  shape.check();
  expect_well_formed(present.size() == (shape.size() + 63) / 64);
  values = zeros<float>(shape.size());
  size_t used = 0;
  for (size_t word = 0; word < present.size(); ++word) {
    for (uint64_t bits = present[word]; bits != 0; bits &= bits - 1) {
      const size_t index = 64 * word + static_cast<size_t>(std::countr_zero(bits));
      expect_well_formed(used < non_zeros.size() && index < values.size());
      values[index] = non_zeros[used++];
    }
  }
}

}  // namespace schuss
