#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "data/schema.h"
#include "kernels/columns.h"

namespace schuss {

/// Weighted moments of the values that are present.
struct Moments {
  double weight;
  double mean;
  double deviation;
  double low;
  double high;
};

/// Sums over rows, for the label (if it is an amount) and each number. Those of different rows add up.
class ColumnStatistics {
 public:
  explicit ColumnStatistics(const Layout& layout = {});

  void add(kernels::Records records);
  void merge(const ColumnStatistics& other);

  uint64_t rows() const { return rows_; }
  double total_weight() const { return total_weight_; }
  Moments label() const { return moments(0); }
  Moments number(size_t index) const { return moments(index + 1); }

  void serialize(auto& archive) {
    archive(rows_, total_weight_, weight_, sum_, squares_, low_, high_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) check();
  }

 private:
  Moments moments(size_t column) const;
  void check() const;

  Layout layout_;
  uint64_t rows_ = 0;
  double total_weight_ = 0;
  std::vector<double> weight_, sum_, squares_, low_, high_;
};

/// The sizes of the values of one sparse feature.
class Magnitudes {
 public:
  void add(uint32_t float_bits) {
    const uint32_t size = float_bits & 0x7fffffff;
    if (size == 0) return;
    ++count_;
    log_sum_ += size >> 16;  // a float's bits are close to a multiple of its logarithm
    octaves_ |= uint64_t{1} << (size >> 25);
    largest_ = size > largest_ ? size : largest_;
  }

  void merge(const Magnitudes& other);
  void serialize(auto& archive) { archive(count_, log_sum_, octaves_, largest_); }

  /// A value that is not counted, but that may be the largest or a wild one.
  void notice(uint32_t size) {
    if (count_ == 0) add(size);
    octaves_ |= uint64_t{1} << (size >> 25);
    largest_ = size > largest_ ? size : largest_;
  }

  uint32_t largest() const { return largest_; }
  bool empty() const { return count_ == 0; }
  /// About the root mean square, but hardly moved by a few extreme values. Exact if all values are equal.
  float typical() const;
  /// The least root mean square that the largest value within the limit allows.
  float least_spread() const;
  /// A bound for values that lie far beyond all the rest. Infinite if there are none.
  float limit() const;

 private:
  uint64_t count_ = 0;
  uint64_t log_sum_ = 0;
  uint64_t octaves_ = 0;  // a bit for each factor of 16 in which a value has fallen
  uint32_t largest_ = 0;
};

/// Statistics that need slots and classes, and so are gathered in the order of the rows.
class OrderedStatistics {
 public:
  /// With `may_sample`, sizes come from a share of the rows once there are many, and so no longer add up exactly.
  explicit OrderedStatistics(const Schema& schema = {}, bool may_sample = false)
      : layout_(schema.layout()),
        counts_classes_(schema.label_is_class),
        sizes_entries_(schema.format != Format::kCsv),
        may_sample_(may_sample) {}

  /// Slots from `scaled_slots` - 1 on count as one. With 0, entries are not looked at.
  /// `largest`, if it is known, is largest_entry() of the records.
  void add(kernels::Records records, size_t codes, size_t scaled_slots, uint32_t largest = UINT32_MAX);
  void merge(const OrderedStatistics& other);
  /// The size of the largest value as bits, or 0 where entries have no sizes.
  uint32_t largest_entry(kernels::Records records) const;
  /// For a feature that no counted row had. Empty while all rows count.
  const Magnitudes& usual_magnitudes() const { return usual_; }
  /// By the code of the class's spelling.
  const std::vector<double>& code_weights() const { return code_weights_; }
  const Buffer<Magnitudes>& magnitudes() const { return magnitudes_; }

  void serialize(auto& archive) { archive(code_weights_, magnitudes_); }

 private:
  void start_sampling();
  void size_entries(const uint32_t* record, bool is_counted);

  Layout layout_;
  bool counts_classes_;
  bool sizes_entries_;
  bool may_sample_;
  std::vector<double> code_weights_;
  Buffer<Magnitudes> magnitudes_;
  Buffer<uint32_t> largest_;  // a copy from each, side by side
  Magnitudes usual_;
  uint32_t unremarkable_ = 0;  // where all features have one scale, the size up to which a value is no news
  uint64_t sampled_rows_ = 0;
  uint64_t entries_ = 0;
};

}  // namespace schuss
