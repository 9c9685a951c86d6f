#include "features/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/rows.h"

namespace schuss {

ColumnStatistics::ColumnStatistics(const Layout& layout)
    : layout_(layout),
      weight_(round_up(layout.numbers + 1, kernels::kLanes)),
      sum_(weight_),
      squares_(weight_),
      low_(weight_.size(), INFINITY),
      high_(weight_.size(), -INFINITY) {}

void ColumnStatistics::add(kernels::Records records) {
  constexpr size_t kTile = 64;
  std::array<float, kTile> weights{};
  rows_ += records.size();
  if (!layout_.has_weight) total_weight_ += static_cast<double>(records.size());
  for (size_t first = 0; first < records.size(); first += kTile) {
    const kernels::Records tile = records.subspan(first, std::min(kTile, records.size() - first));
    for (size_t r = 0; r < tile.size() && layout_.has_weight; ++r) {
      weights[r] = layout_.weight(tile[r]);
      total_weight_ += weights[r];
    }
    kernels::add_to_sums(tile, layout_.label(), layout_.numbers + 1, layout_.has_weight ? weights.data() : nullptr,
                         {weight_.data(), sum_.data(), squares_.data(), low_.data(), high_.data()});
  }
}

void ColumnStatistics::merge(const ColumnStatistics& other) {
  rows_ += other.rows_;
  total_weight_ += other.total_weight_;
  for (size_t j = 0; j <= layout_.numbers; ++j) {
    weight_[j] += other.weight_[j];
    sum_[j] += other.sum_[j];
    squares_[j] += other.squares_[j];
    low_[j] = std::min(low_[j], other.low_[j]);
    high_[j] = std::max(high_[j], other.high_[j]);
  }
}

Moments ColumnStatistics::moments(size_t column) const {
  const double weight = weight_[column];
  if (weight == 0) return {0, 0, 0, 0, 0};
  if (low_[column] == high_[column]) return {weight, low_[column], 0, low_[column], high_[column]};
  // The values are floats less their origin, so the difference of these doubles keeps enough digits.
  const double mean = sum_[column] / weight;
  return {weight, mean, std::sqrt(std::max(0.0, squares_[column] / weight - mean * mean)), low_[column], high_[column]};
}

void Magnitudes::merge(const Magnitudes& other) {
  count_ += other.count_;
  log_sum_ += other.log_sum_;
  octaves_ |= other.octaves_;
  largest_ = std::max(largest_, other.largest_);
}

float Magnitudes::typical() const {
  const auto geometric_mean = std::bit_cast<float>(static_cast<uint32_t>(log_sum_ / count_) << 16);
  return std::max(1e-30F, std::min({std::bit_cast<float>(largest_), limit(), 2 * geometric_mean}));
}

float Magnitudes::limit() const {
  constexpr uint64_t kFewestMagnitudes = 12;
  if (count_ < kFewestMagnitudes) return INFINITY;
  // Among few values, a wild one can pull their mean into the gap.
  uint64_t middle = log_sum_ / count_ >> 9;
  while (middle > 0 && (octaves_ >> middle & 1) == 0) --middle;
  for (uint64_t octave = middle; octave + 3 < 64; ++octave) {
    const uint64_t from_here = octaves_ >> octave;
    const bool gap_follows = (from_here & 7) == 1 && from_here > 7;  // a factor of at least 256
    if (gap_follows) return std::bit_cast<float>(static_cast<uint32_t>(octave + 1) << 25);
  }
  return INFINITY;
}

void OrderedStatistics::merge(const OrderedStatistics& other) {
  code_weights_.resize(std::max(code_weights_.size(), other.code_weights_.size()));
  for (size_t code = 0; code < other.code_weights_.size(); ++code) code_weights_[code] += other.code_weights_[code];
  magnitudes_.resize(std::max(magnitudes_.size(), other.magnitudes_.size()));
  for (size_t slot = 0; slot < other.magnitudes_.size(); ++slot) magnitudes_[slot].merge(other.magnitudes_[slot]);
}

void OrderedStatistics::add(kernels::Records records, size_t codes, size_t scaled_slots) {
  const Layout layout = layout_;
  if (counts_classes_) {
    code_weights_.resize(codes + 1);
    for (const uint32_t* record : records) code_weights_[record[layout.label()]] += layout.weight(record);
  }
  if (!sizes_entries_ || scaled_slots == 0) return;
  magnitudes_.resize(scaled_slots);
  Magnitudes* magnitudes = magnitudes_.data();
  const auto last = static_cast<uint32_t>(scaled_slots - 1);
  for (const uint32_t* record : records) {
    const uint32_t* slots = layout.entry_slots(record);
    const uint32_t* values = layout.entry_values(record);
    for (size_t i = 0, count = layout.entries(record); i < count; ++i)
      magnitudes[std::min(slots[i], last)].add(values[i]);
  }
}

}  // namespace schuss
