#pragma once

#include <algorithm>
#include <vector>

#include "schuss/row.h"

namespace schuss {

/// Copies of predictions, whose own memory lasts only until the next.
class HeldPredictions {
 public:
  void add(const Prediction& prediction) {
    if (class_lists_.empty() || !std::ranges::equal(class_lists_.back(), prediction.classes))
      class_lists_.emplace_back(prediction.classes.begin(), prediction.classes.end());
    rows_.push_back({prediction.amount, class_lists_.size() - 1, probabilities_.size(), prediction.best});
    probabilities_.insert(probabilities_.end(), prediction.probabilities.begin(), prediction.probabilities.end());
  }

  size_t size() const { return rows_.size(); }
  /// Valid until the next add().
  Prediction operator[](size_t row) const {
    const std::vector<std::string>& classes = class_lists_[rows_[row].class_list];
    return {rows_[row].amount, classes, std::span(probabilities_).subspan(rows_[row].first, classes.size()),
            rows_[row].best};
  }

  /// Keeps its memory.
  void clear() {
    rows_.clear();
    probabilities_.clear();
    if (class_lists_.size() > 1) class_lists_.erase(class_lists_.begin(), class_lists_.end() - 1);
  }

 private:
  struct Held {
    double amount;
    size_t class_list;
    size_t first;  ///< Of its probabilities.
    size_t best;
  };

  std::vector<Held> rows_;
  std::vector<std::vector<std::string>> class_lists_;
  std::vector<float> probabilities_;
};

}  // namespace schuss
