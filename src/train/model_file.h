#pragma once

// docs/file-formats.md has the layout.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "train/model_data.h"

namespace schuss {

/// What a checkpoint holds beyond the model so far.
struct RunState {
  std::vector<Setting> options;  ///< Those that the user gave and that shape the result.
  bool is_stream = false;
  uint64_t fingerprint = 0;  ///< Of the data.
  std::string start;         ///< The finished model that the run went on from, if any.
  std::string progress;      ///< Empty if learning had not begun.

  void serialize(auto& archive) { archive(options, is_stream, fingerprint, start, progress); }
};

/// A finished model, or a checkpoint, which has a run and usually a model.
struct ModelFile {
  std::optional<ModelData> model;
  std::optional<RunState> run;

  /// Throws for a checkpoint that has none yet. The message calls the file by `name`.
  void expect_model(std::string_view name) const;
};

ModelFile read_model_file(const std::string& path);
/// The same from memory. Messages call it by `name`.
ModelFile read_model_bytes(std::string_view bytes, const std::string& name);
/// Either part may be null.
std::string model_file_bytes(const ModelData* model, const RunState* run);
/// Either part may be null. Commits the file.
void write_model_file(const ModelData* model, const RunState* run, AtomicFile& file);

}  // namespace schuss
