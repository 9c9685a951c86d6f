#pragma once

// What the fuzz targets share. An input is a byte that chooses what to do, and then parts with a mark between them.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "schuss/schuss.h"

namespace schuss::fuzz {

struct Case {
  uint8_t choice = 0;
  std::vector<std::string> parts;  ///< At least one.

  static Case from_bytes(std::string_view bytes);
  /// Long runs of zeros are shortened, so that mutations fall on what matters.
  std::string to_bytes() const;
};

struct Target {
  std::function<void(const Case&)> run;
  std::function<std::vector<Case>()> seeds;
  bool is_stored = false;  ///< Its parts are archives.
};

Target text_target(Format format);
Target request_target();
Target model_target();
Target packed_target();
Target log_target();

/// Anything but a refusal in plain words is a finding. Returns whether the action succeeded.
bool attempt(const std::function<void()>& action);
/// Text for a terminal must have no control characters.
void expect_printable(std::string_view text);
/// What schuss has made from any rows must pass its own checks.
void expect_to_load(const std::function<void()>& load);
/// Inspects the model, and has it predict and evaluate.
void use(const Model& model, const Data& data, const Options& options);
/// Trains, uses the result, and stops a run that would be long.
void train_and_use(const Data& data, const Options& options);

/// Options as on a command line, without the dashes: "label=y stream".
Options options_from(std::string_view words);
/// A few rows with every kind of cell that the format has.
std::string sample(Format format);

/// A path in a folder of this process, at which there is no file.
std::string fresh_path(std::string_view name);
std::string file_with(std::string_view name, std::string_view bytes);
std::string contents_of(const std::string& path);

}  // namespace schuss::fuzz
