#include "features/featuriser.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "data/lent_entries.h"

namespace schuss {
namespace {

void fill_dense(const Layout layout, const Scales& scales, Records records, Batch& batch) {
  const size_t stride = batch.stride();
  float* rows = scratch(batch.dense, records.size() * stride);
  const kernels::ColumnTransform transform{layout.first_number(), layout.numbers,       scales.low.data(),
                                           scales.high.data(),    scales.centre.data(), scales.factor.data()};
  if (scales.knots.columns() == 0) return kernels::standardise(records, transform, scales.indicators, rows, stride);
  const kernels::Ramps ramps = scales.knots.ramps(layout.first_number(), layout.numbers + scales.indicators.size());
  const size_t tile = 1 + 4096 / stride;  // rows that stay in the first-level cache
  for (size_t first = 0; first < records.size(); first += tile) {
    const Records part = records.subspan(first, std::min(tile, records.size() - first));
    kernels::standardise(part, transform, scales.indicators, rows + first * stride, stride);
    kernels::add_ramps(part, ramps, rows + first * stride, stride);
  }
}

void scale_counts(const Scales& scales, const uint32_t* slots, std::span<float> values) {
  float squares = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = std::copysign(std::sqrt(std::abs(values[i])), values[i]) * scales.entry_factor(slots[i]);
    squares += values[i] * values[i];
  }
  const float factor = squares > 0 ? scales.text_length / std::sqrt(squares) : 0;
  for (float& value : values) value *= factor;
}

/// Each column on its own, so that a short title is not drowned by a long body.
void scale_words(const Scales& scales, const uint32_t* slots, std::span<float> values) {
  for (size_t first = 0, end = 0; first < values.size(); first = end) {
    values[end++] = std::abs(values[first]);
    while (end < values.size() && values[end] > 0) ++end;
    if (scales.text_length > 0) scale_counts(scales, slots + first, values.subspan(first, end - first));
  }
}

void scale_entries(const Scales& scales, const uint32_t* slots, std::span<float> values) {
  if (!scales.entry_limits.empty()) {
    for (size_t i = 0; i < values.size(); ++i) {
      const float limit = scales.entry_limits[std::min<size_t>(slots[i], scales.entry_limits.size() - 1)];
      values[i] = std::clamp(values[i], -limit, limit);
    }
  }
  if (!scales.entry_factors.empty()) kernels::scale_by_slot(slots, values, scales.entry_factors, INFINITY);
}

void fill_sparse(const Layout layout, const Scales& scales, Records records, Batch& batch) {
  const size_t categories = scales.categories.size();
  const bool are_counts = layout.has_words || scales.text_length > 0;
  uint32_t* starts = scratch(batch.starts, records.size() + 1);
  starts[0] = 0;
  for (size_t r = 0; r < records.size(); ++r)
    starts[r + 1] = starts[r] + static_cast<uint32_t>(categories + layout.entries(records[r]));
  const size_t total = starts[records.size()];
  uint32_t* slots = scratch(batch.slots, total + kernels::kLookAhead);
  std::fill_n(slots + total, kernels::kLookAhead, 0);
  float* values = scratch(batch.values, layout.has_entries ? total : 0);

  for (const uint32_t* record : records) {
    const uint32_t* levels = record + layout.first_category();
    if (categories == layout.categories) {
      std::copy_n(levels, categories, slots);
    } else {
      for (size_t i = 0; i < categories; ++i) slots[i] = levels[scales.categories[i]];
    }
    slots += categories;
    if (!layout.has_entries || total == 0) continue;
    values = std::fill_n(values, categories, 1.0F);
    const size_t entries = layout.entries(record);
    std::memcpy(slots, layout.entry_slots(record), entries * sizeof(uint32_t));
    std::memcpy(values, layout.entry_values(record), entries * sizeof(float));
    if (are_counts) (layout.has_words ? scale_words : scale_counts)(scales, slots, {values, entries});
    slots += entries;
    values += entries;
  }
  if (!are_counts) scale_entries(scales, batch.slots.data(), batch.values);
}

}  // namespace

void Featuriser::fill(Records records, Batch& batch, const LentEntries* lent) const {
  if (lent == nullptr) {
    fill_features(records, batch);
  } else {  // LIBSVM's records, which have neither columns nor crosses
    Layout heads = layout;
    heads.has_entries = false;
    Featuriser{heads, scales, target, coding}.fill_features(records, batch);
    lent->fill(records, batch);
    if (scales.text_length == 0) scale_entries(scales, batch.slots.data(), batch.values);
    for (size_t r = 0; r < batch.count && scales.text_length > 0; ++r)
      scale_counts(scales, &batch.slots[batch.starts[r]],
                   std::span(batch.values).subspan(batch.starts[r], batch.starts[r + 1] - batch.starts[r]));
  }
  fill_labels(records, batch);
}

void Featuriser::fill_features(Records records, Batch& batch) const {
  batch.count = records.size();
  batch.columns = scales.dense_columns(layout);
  fill_dense(layout, scales, records, batch);
  if (layout.has_entries || !scales.categories.empty() || !scales.crosses.empty())
    fill_sparse(layout, scales, records, batch);
  if (adds_crosses) scales.crosses.append(layout, records, batch);
  for (size_t i = 0; i < batch.slots.size() && !renumbering.empty(); ++i) batch.slots[i] = renumbering[batch.slots[i]];
  if (!layout.has_offset) return;
  const float factor = target.has_classes() || target.loss == Loss::kPoisson ? 1 : 1 / target.scale;
  float* offsets = scratch(batch.offsets, records.size());
  for (const uint32_t* record : records) *offsets++ = std::bit_cast<float>(record[Layout::kOffset]) * factor;
}

size_t Featuriser::added_words(const uint32_t* record) const {
  return scales.knots.columns() + (scales.crosses.empty() ? 0 : 2 * scales.crosses.count(layout, record));
}

void Featuriser::fill_labels(Records records, Batch& batch) const {
  const size_t word = layout.label();
  float* labels = scratch(batch.labels, records.size());
  if (target.has_classes()) {
    const float* class_of_code = coding.class_of_code.data();
    for (const uint32_t* record : records) *labels++ = class_of_code[record[word]];
  } else {
    const auto [low, high, centre, factor] = std::tuple(coding.low, coding.high, target.centre, 1 / target.scale);
    for (const uint32_t* record : records)
      *labels++ = (std::min(std::max(std::bit_cast<float>(record[word]), low), high) - centre) * factor;
  }

  const bool has_class_weights = !coding.weight_of_code.empty();
  float* weights = scratch(batch.weights, gives_weights() ? records.size() : 0);
  for (size_t r = 0; r < batch.weights.size(); ++r) {
    weights[r] = layout.weight(records[r]) * coding.weight_factor *
                 (has_class_weights ? coding.weight_of_code[records[r][word]] : 1);
  }
}

}  // namespace schuss
