#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "schuss/studies.h"
#include "schuss/tune.h"

namespace schuss {

/// The files of --trace and --report. They are opened at once, so that a wrong path costs no training.
class ReportFiles {
 public:
  ReportFiles(Command command, const Data& data, const Options& options);

  /// `model` is null after a divergence.
  void write(const Summary& summary, const ModelData* model);
  void write(const LearningCurve& curve);
  void write(const Comparison& comparison);
  void write(const Leaderboard& board, const ModelData& model);

 private:
  std::string command_line_;
  std::optional<AtomicFile> trace_;
  std::optional<AtomicFile> report_;
};

}  // namespace schuss
