#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "online/held_predictions.h"

namespace schuss {

/// Writes a stream's predictions as CSV, with the columns of `predict`.
class PredictionLog {
 public:
  /// "-" is standard output. A live log takes the place of an older file with its first rows, so that it can be
  /// followed. Any other does so at commit().
  PredictionLog(const std::string& path, bool is_live);

  void add(const Prediction& prediction);
  /// Fixes the columns. Until then, rows wait.
  void set_classes(std::vector<std::string> classes);
  bool has_header() const { return has_header_; }
  void flush();
  void commit() { file_.commit(); }

 private:
  void write(const Prediction& prediction);

  AtomicFile file_;
  bool is_live_;
  bool has_header_ = false;
  std::vector<std::string> classes_;
  HeldPredictions waiting_;
  std::string text_;
};

}  // namespace schuss
