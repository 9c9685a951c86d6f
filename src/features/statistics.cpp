#include "features/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "kernels/rows.h"

#include "base/archive.h"
#include "base/random.h"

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

void ColumnStatistics::check() const {
  for (const std::vector<double>* part : {&weight_, &sum_, &squares_, &low_, &high_})
    expect_well_formed(part->size() == weight_.size() &&
                       part->size() >= round_up(layout_.numbers + 1, kernels::kLanes));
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

float Magnitudes::least_spread() const {
  return std::min(std::bit_cast<float>(largest_), limit()) / std::sqrt(static_cast<float>(count_));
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

void OrderedStatistics::add(kernels::Records records, size_t codes, size_t scaled_slots, uint32_t largest) {
  const Layout layout = layout_;
  if (counts_classes_) {
    code_weights_.resize(codes + 1);
    for (const uint32_t* record : records) code_weights_[record[layout.label()]] += layout.weight(record);
  }
  if (!sizes_entries_ || scaled_slots == 0) return;
  magnitudes_.resize(scaled_slots);
  largest_.resize(scaled_slots, 0);
  // After this many entries, a share of the rows tells the typical sizes. The others only have to show their extremes.
  constexpr uint64_t kEntriesInFull = uint64_t{1} << 20;
  constexpr uint64_t kOneRowIn = 32;
  for (const uint32_t* record : records) {
    if (!may_sample_ || entries_ < kEntriesInFull) {
      size_entries(record, true);
      entries_ += layout.entries(record);
      if (may_sample_ && entries_ >= kEntriesInFull) start_sampling();
    } else if (const bool is_counted = mix(++sampled_rows_) % kOneRowIn == 0; is_counted || largest > unremarkable_) {
      size_entries(record, is_counted);
    }
  }
}

void OrderedStatistics::start_sampling() {
  constexpr uint32_t kOctave = 1U << 23;  // in a float's bits
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;
  for (const uint32_t size : largest_) {
    if (size > 0) std::tie(low, high) = std::pair(std::min(low, size), std::max(high, size));
  }
  if (high == 0 || high - low > 8 * kOctave) return;
  unremarkable_ = high + kOctave;
  for (const uint32_t size : largest_) usual_.add(size);
}

void OrderedStatistics::size_entries(const uint32_t* record, bool is_counted) {
  const uint32_t* slots = layout_.entry_slots(record);
  const uint32_t* values = layout_.entry_values(record);
  const auto last = static_cast<uint32_t>(magnitudes_.size() - 1);
  for (size_t i = 0, count = layout_.entries(record); i < count; ++i) {
    if (!is_counted) i += kernels::first_above_own(slots + i, values + i, count - i, largest_);
    if (i == count) break;
    Magnitudes& magnitudes = magnitudes_[std::min(slots[i], last)];
    if (is_counted) magnitudes.add(values[i]);
    if (const uint32_t size = values[i] & 0x7fffffff; !is_counted && size > unremarkable_) magnitudes.notice(size);
    largest_[std::min(slots[i], last)] = magnitudes.largest();
  }
}

uint32_t OrderedStatistics::largest_entry(kernels::Records records) const {
  return sizes_entries_ && may_sample_ ? kernels::largest_entry(records, layout_.fixed_words()) : 0;
}

}  // namespace schuss
