#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace schuss {

/// Counts how often the label goes up and down from one row to the next.
class LabelOrder {
 public:
  void add(std::span<const float> labels) {
    if (labels.empty()) return;
    uint32_t rises = rows_ > 0 && labels[0] > last_ ? 1 : 0;
    uint32_t falls = rows_ > 0 && labels[0] < last_ ? 1 : 0;
    for (size_t r = 1; r < labels.size(); ++r) {
      rises += labels[r] > labels[r - 1] ? 1 : 0;
      falls += labels[r] < labels[r - 1] ? 1 : 0;
    }
    rises_ += rises;
    falls_ += falls;
    rows_ += labels.size();
    last_ = labels.back();
  }

  bool looks_like_sorted_amounts() const {
    return rises_ + falls_ >= 20 && 100 * std::min(rises_, falls_) < rises_ + falls_;
  }
  /// `same` is the chance that two random rows have the same class.
  bool looks_like_sorted_classes(double same) const {
    return static_cast<double>(20 * (rises_ + falls_)) < (1 - same) * static_cast<double>(rows_);
  }

  void serialize(auto& archive) { archive(rows_, rises_, falls_, last_); }

 private:
  uint64_t rows_ = 0;
  uint64_t rises_ = 0;
  uint64_t falls_ = 0;
  float last_ = 0;
};

}  // namespace schuss
