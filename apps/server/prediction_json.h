#pragma once

#include <string>
#include <vector>

#include "base/shortest.h"
#include "schuss/row.h"

namespace schuss::server {

/// Writes predictions as JSON objects with the fields of `predict`.
class PredictionJson {
 public:
  /// Leaves the object open, for further fields. A comma goes before any but the first of an array.
  /// It has a field for each of `classes`, which may be more than the prediction knew.
  void begin(const Prediction& prediction, std::span<const std::string> classes, std::string& text);

 private:
  std::vector<std::string> classes_;
  std::vector<std::string> values_;  // the same as JSON
  std::vector<std::string> keys_;
  std::string room_ = std::string(kLongestNumber, ' ');
};

}  // namespace schuss::server
