#include "train/leaks.h"

#include <algorithm>

#include "kernels/vectors.h"
#include "train/feature_names.h"

namespace schuss {
namespace {

/// Sorts the rows by a feature and compares each label with its neighbour's. If the feature determines the label,
/// neighbours differ far less than they do in random order.
class NeighbourTest {
 public:
  NeighbourTest(const Target& target, std::span<const float> labels)
      : labels_(labels), classes_(target.classes.size()), order_(labels.size()) {
    for (size_t r = 1; r < labels.size(); ++r) at_random_ += difference(r - 1, r);
  }

  bool has_power() const {
    return labels_.size() >= 30 && at_random_ > (classes_ > 0 ? 8.0 * static_cast<double>(classes_) : 0);
  }

  /// With `is_level`, only rows of equal key are neighbours.
  bool is_determined_by(const auto& key_of_row, bool is_level) {
    for (size_t r = 0; r < order_.size(); ++r) order_[r] = uint64_t{key_of_row(r)} << 32 | r;
    kernels::sort(order_);
    double sorted = is_level || classes_ == 0 ? 0 : 1 - static_cast<double>(classes_);  // the borders between classes
    size_t pairs = 0;
    for (size_t i = 1; i < order_.size(); ++i) {
      if (is_level && order_[i] >> 32 != order_[i - 1] >> 32) continue;
      sorted += difference(static_cast<uint32_t>(order_[i - 1]), static_cast<uint32_t>(order_[i]));
      ++pairs;
    }
    return 2 * pairs >= order_.size() && sorted <= (classes_ > 0 ? 0.02 : 0.002) * at_random_;
  }

 private:
  double difference(size_t a, size_t b) const {
    return classes_ > 0 ? (labels_[a] != labels_[b] ? 1 : 0) : std::pow(double{labels_[a]} - labels_[b], 2);
  }

  std::span<const float> labels_;
  size_t classes_;
  Buffer<uint64_t> order_;
  double at_random_ = 0;
};

}  // namespace

std::vector<std::string> find_leaks(const ModelData& model, const Batch& sample) {
  constexpr size_t kMostRows = 2048;
  constexpr size_t kMostSlots = 8;
  const kernels::Rows rows = sample.rows().slice(0, std::min(sample.count, kMostRows));
  NeighbourTest test(model.target, {rows.labels, rows.count});
  std::vector<std::string> leaks;
  if (!test.has_power()) return leaks;

  std::vector<std::string> names = dense_names(model);
  for (size_t j = 0; j < names.size(); ++j) {
    if (test.is_determined_by([&](size_t r) { return kernels::sort_key(rows.dense[r * rows.stride + j]); }, false))
      leaks.push_back(names[j]);
  }
  const std::vector<std::string> category_names = model.schema.category_names();
  const std::vector<uint32_t>& categories = model.scales.categories;
  for (size_t i = 0; i < categories.size(); ++i) {
    if (test.is_determined_by([&](size_t r) { return rows.slots[rows.starts[r] + i]; }, true))
      leaks.push_back(category_names[categories[i]]);
  }
  if (!model.schema.layout().has_entries) return leaks;

  // A feature that gives the label away has one of the strongest effects.
  std::vector<std::pair<float, uint32_t>> strongest;
  for (size_t i = 0; i < model.spreads.slots.size(); ++i) {
    const std::span weights(model.weights.view().slot(model.spreads.slots[i]), model.weights.shape.width);
    strongest.emplace_back(
        -model.spreads.of_slots[i] * std::abs(std::ranges::max(weights, {}, [](float w) { return std::abs(w); })),
        model.spreads.slots[i]);
  }
  const auto end = strongest.begin() + static_cast<ptrdiff_t>(std::min<size_t>(strongest.size(), kMostSlots));
  std::ranges::partial_sort(strongest, end);
  for (const auto& [effect, slot] : std::span(strongest.begin(), end)) {
    const auto value_of_row = [&, wanted = slot](size_t r) {
      const uint32_t* found =
          std::find(rows.slots + rows.starts[r] + categories.size(), rows.slots + rows.starts[r + 1], wanted);
      return kernels::sort_key(
          found == rows.slots + rows.starts[r + 1] ? 0 : rows.value(static_cast<size_t>(found - rows.slots)));
    };
    if (!slot_name(model, slot).empty() && test.is_determined_by(value_of_row, false))
      leaks.push_back(slot_name(model, slot));
  }
  return leaks;
}

}  // namespace schuss
