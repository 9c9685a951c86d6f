#pragma once

#include <vector>

#include "features/target.h"
#include "schuss/row.h"

namespace schuss {

/// Turns one row's scores into a Prediction.
class PredictionMaker {
 public:
  /// Call whenever the classes change. They are shown as a model sorts them, with `positive` last.
  void show_classes(const Classes& classes, const std::optional<std::string>& positive);
  /// For classes that are sorted already.
  void show_classes(const Classes& classes);

  const std::vector<std::string>& classes() const { return names_; }

  /// `scale` is the label's when the row was scored, and `origin` its column's.
  Prediction make(const Target& target, float scale, double origin, const float* scores);

 private:
  std::vector<std::string> names_;
  std::vector<size_t> order_;  // the target's class at each place
  std::vector<float> unsorted_;
  std::vector<float> probabilities_;
};

}  // namespace schuss
