#include "model/random_start.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace schuss {
namespace {

// The standard deviation that the features of a row together give to a factor's sum, and to a hidden unit. Slots get
// little, since a rare one never learns to undo it.
constexpr double kFactorSpread = 0.1;
constexpr double kUnitSpread = 0.6;
constexpr double kSlotUnitSpread = 0.1;

/// Uniform, with mean 0 and this standard deviation.
void fill_at_random(float* weights, size_t count, double deviation, Random& random, const SetWeight& set) {
  const double half_width = std::sqrt(3.0) * deviation;
  for (size_t k = 0; k < count; ++k)
    set(weights + k, static_cast<float>(half_width * (static_cast<double>(random.next() >> 11) * 0x1p-52 - 1)));
}

void randomise_feature(const Shape& shape, float* weights, double deviation, Random random, const SetWeight& set) {
  if (shape.kind == ModelKind::kMlp) {
    if (weights[0] == 0) fill_at_random(weights, shape.hidden.front(), deviation, random, set);
    return;
  }
  for (float* block = weights; block < weights + shape.width; block += shape.factor_block()) {
    if (block[1] != 0) continue;
    for (float* half : {block, block + shape.factor_block() / 2})
      fill_at_random(half + 1, shape.rank, deviation, random, set);
  }
}

}  // namespace

void randomise_dense(const Shape& shape, uint64_t seed, float* dense, const SetWeight& set) {
  if (shape.is_linear()) return;
  constexpr uint64_t kAfterSlots = uint64_t{1} << 32;
  const bool is_network = shape.kind == ModelKind::kMlp;
  const double deviation = (is_network ? kUnitSpread : kFactorSpread) / std::sqrt(std::max<double>(shape.columns, 8));
  // Random biases spread the corners of the units over the range of the inputs.
  for (size_t j = 0; j < shape.columns - (is_network ? 0 : 1); ++j)
    randomise_feature(shape, dense + j * shape.width, deviation, Random(seed, kAfterSlots + j), set);

  for (size_t l = 1; l < shape.layers(); ++l) {
    const Layer layer = shape.layer(l);
    const size_t inputs = shape.hidden[l - 1];
    const bool is_last = l == shape.hidden.size();
    // Small last weights let the network start near the baseline.
    const double spread = (is_last ? 0.5 : 1) / std::sqrt(static_cast<double>(inputs));
    Random random(seed, 2 * kAfterSlots + l);
    for (size_t j = 0; j < inputs && dense[layer.offset + (inputs - 1) * layer.width] == 0; ++j)
      fill_at_random(dense + layer.offset + j * layer.width, is_last ? shape.outputs : shape.hidden[l], spread, random,
                     set);
  }
}

void randomise_slots(const Shape& shape, uint64_t seed, const kernels::Rows& rows, kernels::Table<float> table,
                     const SetWeight& set) {
  if (shape.is_linear() || rows.starts == nullptr) return;
  const double spread = shape.kind == ModelKind::kMlp ? kSlotUnitSpread : kFactorSpread;
  for (size_t r = 0; r < rows.count; ++r) {
    double squares = 0;
    for (size_t i = rows.starts[r]; i < rows.starts[r + 1]; ++i) squares += rows.value(i) * rows.value(i);
    const double deviation = spread / std::sqrt(std::max(squares, 8.0));
    for (size_t i = rows.starts[r]; i < rows.starts[r + 1]; ++i) {
      const uint32_t slot = rows.slots[i];
      if (slot != 0) randomise_feature(shape, table.slot(slot), deviation, Random(seed, slot), set);
    }
  }
}

}  // namespace schuss
