#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "online/held_predictions.h"

namespace schuss {

/// Writes a stream's predictions as CSV, with the columns of `predict`.
class PredictionLog {
 public:
  /// "-" is standard output.
  explicit PredictionLog(const std::string& path);

  void add(const Prediction& prediction);
  /// Fixes the columns. Until then, rows wait.
  void set_classes(std::vector<std::string> classes);
  bool has_header() const { return has_header_; }
  void flush();

 private:
  void write(const Prediction& prediction);

  File file_;
  bool has_header_ = false;
  std::vector<std::string> classes_;
  HeldPredictions waiting_;
  std::string text_;
};

}  // namespace schuss
