#include "features/running_scales.h"

#include <algorithm>
#include <utility>

#include "base/archive.h"

namespace schuss {
namespace {

constexpr float kOrdinary = 6;   // deviations
constexpr float kUnset = 1e30F;  // the factor of a feature that has not varied yet: any change is out of the ordinary
constexpr double kRunningWildGap = 100;
// A far value may be just what explains an amount. A probability has saturated long before.
constexpr double kSaturated = 16;
// A young sparse feature's scale moves often, and its weight has learned little that is worth keeping.
constexpr float kMature = 1000;

}  // namespace

double RunningScales::Reach::admit(double& z, uint64_t rows, bool for_classes) {
  const bool is_wild = std::abs(z) > (for_classes ? kSaturated : kRunningWildGap * std::max({kOrdinary, -low, high}));
  if (is_wild) wilds = 1 + wilds * std::exp(-static_cast<double>(rows - std::exchange(last_wild, rows)) / 100);
  if (is_wild && wilds < 8) {
    (z < 0 ? was_held_low : was_held_high) = true;
    z = z < 0 ? std::min(low, -kOrdinary) : std::max(high, kOrdinary);
    return 1;
  }
  excess += z * z;
  const double weight = std::max(static_cast<double>(rows), 4096.0);  // the first scale came from that many rows
  double ratio = 1;
  if (is_wild) {
    ratio = std::abs(z);
    *this = {};
  } else if (excess > 3 * weight) {  // the variance has quadrupled
    ratio = std::sqrt(1 + excess / weight);
    excess = 0;
  }
  z /= ratio;
  low = static_cast<float>(std::min(low / ratio, z));
  high = static_cast<float>(std::max(high / ratio, z));
  return ratio;
}

RunningScales::RunningScales(const Schema& schema, uint64_t rows, size_t scaled_slots, Scales& scales)
    : rows_(rows),
      is_trained_(rows > 0),
      numbers_(schema.layout().numbers),
      scales_entries_(schema.format != Format::kCsv && scales.text_length == 0) {
  std::replace(scales.factor.begin(), scales.factor.begin() + std::ssize(numbers_), 0.0F, kUnset);
  if (!scales_entries_) return;
  for (size_t slot = 0; slot < scaled_slots; ++slot) entry_factors_.push_back(scales.entry_factor(slot));
  scales.entry_factors = scales.entry_limits = {};
}

void RunningScales::unset_label_scale(Target& target) { target.scale = 1 / kUnset; }

void RunningScales::follow(const Layout& layout, Records records, size_t scaled_slots, Batch& batch, Scales& scales,
                           Target& target, std::vector<Rescaling>& changes) {
  changes.clear();
  const bool for_classes = target.has_classes() && !is_trained_;
  if (layout.numbers > 0) follow_numbers(layout, records, for_classes, batch, scales, changes);
  if (!target.has_classes()) follow_label(layout, records, batch, target, changes);
  if (scales_entries_) follow_entries(scaled_slots, for_classes, batch, changes);
  if (changes.size() > 1) std::ranges::stable_sort(changes, {}, &Rescaling::row);
  rows_ += records.size();
}

void RunningScales::follow_numbers(const Layout& layout, Records records, bool for_classes, Batch& batch,
                                   Scales& scales, std::vector<Rescaling>& changes) {
  const size_t stride = batch.stride();
  const std::span<float> values = batch.dense;
  for (size_t at = 0; (at += kernels::first_beyond(values.data() + at, values.size() - at, kOrdinary)) < values.size();
       ++at) {
    const size_t row = at / stride;
    const size_t j = at % stride;
    const auto offset = [&](size_t r) {
      return std::clamp(layout.number(records[r], j), scales.low[j], scales.high[j]) - scales.centre[j];
    };
    double z = double{offset(row)} * scales.factor[j];
    const bool is_first_change = scales.factor[j] == kUnset;
    const double ratio = is_first_change ? std::abs(z) : numbers_[j].admit(z, rows_ + row, for_classes);
    values[at] = static_cast<float>(is_first_change ? z / ratio : z);
    if (ratio == 1) continue;
    scales.factor[j] = static_cast<float>(scales.factor[j] / ratio);
    for (size_t r = row + 1; r < records.size(); ++r) {
      values[r * stride + j] = std::isnan(offset(r)) ? 0 : offset(r) * scales.factor[j];
    }
    changes.push_back({row, Rescaling::Part::kNumber, j, static_cast<float>(ratio)});
  }
}

void RunningScales::follow_label(const Layout& layout, Records records, Batch& batch, Target& target,
                                 std::vector<Rescaling>& changes) {
  const std::span<float> labels = batch.labels;
  for (size_t row = 0;
       (row += kernels::first_beyond(labels.data() + row, labels.size() - row, kOrdinary)) < labels.size(); ++row) {
    const auto offset = [&](size_t r) { return std::bit_cast<float>(records[r][layout.label()]) - target.centre; };
    double z = double{offset(row)} / target.scale;
    const bool is_first_change = target.scale == 1 / kUnset;
    const double ratio = is_first_change ? std::abs(z) : label_.admit(z, rows_ + row, false);
    labels[row] = static_cast<float>(is_first_change ? z / ratio : z);
    if (ratio == 1) continue;
    target.scale = static_cast<float>(target.scale * ratio);
    for (size_t r = row + 1; r < records.size(); ++r) labels[r] = offset(r) * (1 / target.scale);
    for (size_t r = row; r < batch.offsets.size() && target.loss != Loss::kPoisson; ++r)
      batch.offsets[r] /= static_cast<float>(ratio);
    changes.push_back({row, Rescaling::Part::kLabel, 0, static_cast<float>(ratio), target.scale});
  }
}

void RunningScales::follow_entries(size_t scaled_slots, bool for_classes, Batch& batch,
                                   std::vector<Rescaling>& changes) {
  constexpr uint64_t kCountEvery = 16;  // rows
  entry_factors_.resize(scaled_slots, kUnset);
  entry_reaches_.resize(scaled_slots);
  const auto scaled_slot = [&](size_t entry) { return std::min<size_t>(batch.slots[entry], scaled_slots - 1); };
  for (size_t row = 0, end_row = 0; row < batch.count; row = end_row) {
    const uint64_t phase = (rows_ + row) % kCountEvery;
    end_row = std::min<size_t>(batch.count, row + kCountEvery - phase);
    for (size_t entry = batch.starts[row]; phase == 0 && entry < batch.starts[row + 1]; ++entry) {
      entry_reaches_[scaled_slot(entry)].count += kCountEvery;
    }
    const size_t end = batch.starts[end_row];
    for (size_t entry = batch.starts[row]; entry < end; ++entry) {
      entry +=
          kernels::scale_by_slot(&batch.slots[entry], {&batch.values[entry], end - entry}, entry_factors_, kOrdinary);
      if (entry == end) break;
      const size_t slot = scaled_slot(entry);
      const float ratio = entry_reaches_[slot].admit(batch.values[entry], entry_factors_[slot], for_classes);
      if (ratio == 1 || entry_reaches_[slot].count < kMature || slot != batch.slots[entry]) continue;
      const auto at = static_cast<size_t>(std::ranges::upper_bound(batch.starts, entry) - batch.starts.begin() - 1);
      changes.push_back({at, Rescaling::Part::kEntry, slot, ratio});
    }
  }
}

float RunningScales::EntryReach::admit(float& value, float& factor, bool for_classes) {
  const float wilds_held = 3 + count / (for_classes ? 20 : 1000);
  const double z = double{value} * factor;
  const bool is_wild = std::abs(z) > (for_classes ? kSaturated : kRunningWildGap * kOrdinary);
  if (is_wild && factor != kUnset && count > 0 && ++wilds <= wilds_held) {
    value = std::copysign(kOrdinary, value);
    return 1;
  }
  double ratio = 1;
  excess += static_cast<float>(is_wild ? 0 : z * z);
  if (is_wild || factor == kUnset) {
    ratio = std::abs(z);
    excess = wilds = 0;
  } else if (excess > 3 * count) {
    ratio = std::sqrt(1 + std::exchange(excess, 0) / std::max(count, 1.0F));
  }
  factor = factor == kUnset ? 1 / std::abs(value) : static_cast<float>(factor / ratio);
  value *= factor;
  return static_cast<float>(ratio);
}

void RunningScales::preview(const Layout& layout, Records records, const Scales& scales, bool has_classes,
                            Batch& batch) const {
  const bool for_classes = has_classes && !is_trained_;
  const auto before_widening = [](double value, double ratio) {
    return static_cast<float>(Rescaling{.ratio = static_cast<float>(ratio)}.is_leap() ? value : value * ratio);
  };
  const std::span<float> values = batch.dense;
  for (size_t at = 0; (at += kernels::first_beyond(values.data() + at, values.size() - at, kOrdinary)) < values.size();
       ++at) {
    const size_t j = at % batch.stride();
    if (j >= numbers_.size()) continue;
    const float number = std::clamp(layout.number(records[at / batch.stride()], j), scales.low[j], scales.high[j]);
    double z = scales.factor[j] == kUnset ? 0 : double{number - scales.centre[j]} * scales.factor[j];
    const double ratio = Reach(numbers_[j]).admit(z, rows_, for_classes);
    values[at] = before_widening(z, ratio);
  }
  for (size_t entry = 0; scales_entries_ && entry < batch.values.size(); ++entry) {
    float& value = batch.values[entry];
    const size_t slot = std::min<size_t>(batch.slots[entry], entry_factors_.size() - 1);
    float factor = entry_factors_.empty() ? kUnset : entry_factors_[slot];
    if (factor == kUnset || std::abs(value * factor) <= kOrdinary) {
      value = factor == kUnset ? 0 : value * factor;
      continue;
    }
    EntryReach reach = slot < entry_reaches_.size() ? entry_reaches_[slot] : EntryReach{};
    const float ratio = reach.admit(value, factor, for_classes);
    if (reach.count >= kMature) value = before_widening(value, ratio);
  }
}

void RunningScales::fix(size_t scaled_slots, Scales& scales, const Target& target, LabelCoding& coding) const {
  const auto bound = [](const Reach& reach, float centre, float scale, float& low, float& high) {
    if (reach.was_held_low) low = centre + std::min(reach.low, -kOrdinary) * scale;
    if (reach.was_held_high) high = centre + std::max(reach.high, kOrdinary) * scale;
  };
  for (size_t j = 0; j < numbers_.size(); ++j) {
    bound(numbers_[j], scales.centre[j], 1 / scales.factor[j], scales.low[j], scales.high[j]);
    if (scales.factor[j] == kUnset) scales.factor[j] = 0;
  }
  bound(label_, target.centre, target.scale, coding.low, coding.high);
  if (!scales_entries_) return;
  scales.entry_factors = entry_factors_;
  scales.entry_factors.resize(scaled_slots, kUnset);
  std::ranges::replace(scales.entry_factors, kUnset, 1.0F);
  for (size_t slot = 0; slot < entry_reaches_.size(); ++slot) {
    if (entry_reaches_[slot].wilds == 0) continue;
    scales.entry_limits.resize(scaled_slots, INFINITY);
    scales.entry_limits[slot] = kOrdinary / entry_factors_[slot];
  }
  if (std::ranges::all_of(scales.entry_factors, [](float factor) { return factor == 1; })) scales.entry_factors = {};
}

void RunningScales::check(const Schema& schema, size_t scaled_slots) const {
  expect_well_formed(numbers_.size() == schema.layout().numbers && (!scales_entries_ || schema.format != Format::kCsv));
  expect_well_formed(entry_reaches_.size() <= std::min(scaled_slots, entry_factors_.size()));
  for (const float factor : entry_factors_) expect_well_formed(factor >= 0);
}

}  // namespace schuss
