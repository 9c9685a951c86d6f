#include "random_rows.h"

#include <bit>

namespace schuss::test {

float uniform(Random& random, float low, float high) {
  return low + (high - low) * static_cast<float>(random.next() >> 40) * 0x1p-24F;
}

Weights random_weights(const Shape& shape, Random& random) {
  Weights weights(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    const bool is_padding = i >= shape.columns * shape.width && i < shape.dense_size();
    if (!is_padding) weights.values[i] = uniform(random, -0.5F, 0.5F);
  }
  return weights;
}

float random_label(const kernels::LossFunction& loss, Random& random) {
  if (loss.kind == Loss::kPoisson) return static_cast<float>(random.below(6));
  if (!takes_classes(loss.kind)) return uniform(random, -2, 2);
  return static_cast<float>(random.below(loss.kind == Loss::kSoftmax ? static_cast<uint32_t>(loss.outputs) : 2));
}

Batch random_rows(const RowRecipe& recipe) {
  Random random(recipe.seed);
  Batch batch{.count = recipe.count, .columns = recipe.columns};
  batch.dense = zeros<float>(recipe.count * batch.stride());
  if (recipe.slots > 0) batch.starts.push_back(0);
  for (size_t r = 0; r < recipe.count; ++r) {
    float* row = &batch.dense[r * batch.stride()];
    for (size_t j = 0; j + 1 < recipe.columns; ++j) row[j] = uniform(random, -1, 1);
    row[recipe.columns - 1] = 1;
    for (uint32_t slot = 0; slot < recipe.slots; ++slot) {
      if (random.below(4) != 0) continue;
      batch.slots.push_back(slot);
      if (recipe.valued) batch.values.push_back(uniform(random, -1, 1));
    }
    if (recipe.slots > 0) batch.starts.push_back(static_cast<uint32_t>(batch.slots.size()));
    batch.labels.push_back(uniform(random, 0, 1) < row[0] ? 1 : random_label(recipe.loss, random));
    if (recipe.weighted) batch.weights.push_back(uniform(random, 0.25F, 2));
    if (recipe.offsets) batch.offsets.push_back(uniform(random, -0.5F, 0.5F));
  }
  batch.slots.resize(batch.slots.size() + kernels::kLookAhead, 0);
  return batch;
}

Dataset dataset_of(const Batch& batch, ThreadPool& pool) {
  const kernels::Rows rows = batch.rows();
  const Layout layout{
      .has_weight = true, .has_offset = true, .has_entries = rows.starts != nullptr, .numbers = rows.columns - 1};
  std::vector<Buffer<uint32_t>> words(rows.count);
  std::vector<const uint32_t*> records;
  for (size_t r = 0; r < rows.count; ++r) {
    Buffer<uint32_t>& record = words[r];
    const auto add = [&](float value) { record.push_back(std::bit_cast<uint32_t>(value)); };
    add(rows.weight(r));
    add(rows.offsets != nullptr ? rows.offsets[r] : 0);
    add(rows.labels[r]);
    for (size_t j = 0; j < layout.numbers; ++j) add(rows.dense[r * rows.stride + j]);
    if (layout.has_entries) {
      record.push_back(rows.starts[r + 1] - rows.starts[r]);
      record.insert(record.end(), rows.slots + rows.starts[r], rows.slots + rows.starts[r + 1]);
      for (size_t entry = rows.starts[r]; entry < rows.starts[r + 1]; ++entry) add(rows.value(entry));
    }
    records.push_back(record.data());
  }
  const Scales unscaled(Schema{.columns = std::vector<Column>(layout.numbers, {.role = Role::kNumber})});
  return {records, Featuriser{layout, unscaled, Target(), LabelCoding()}, pool};
}

}  // namespace schuss::test
