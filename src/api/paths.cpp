#include "api/paths.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/fail.h"
#include "base/file.h"
#include "base/file_lock.h"
#include "base/text.h"
#include "formats/files.h"

namespace schuss {
namespace {

struct Output {
  std::string_view option;
  std::string path;
  bool is_model = false;  ///< It may replace the one that the run goes on from.
};

std::vector<Output> outputs_of(const Options& options, Command command) {
  std::vector<Output> outputs;
  if (options.output) outputs.push_back({"-o", *options.output, true});
  if (options.output && command == Command::kTrain) outputs.push_back({"-o", *options.output + ".checkpoint", true});
  if (options.output && command == Command::kTune) outputs.push_back({"-o", *options.output + ".best", true});
  if (options.trace) outputs.push_back({"--trace", *options.trace});
  if (options.report) outputs.push_back({"--report", *options.report});
  if (options.predictions && options.predictions != "-") outputs.push_back({"--predictions", *options.predictions});
  return outputs;
}

/// Neither need exist yet. Devices such as /dev/null can be shared.
bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code error;
  if (std::filesystem::exists(first, error))
    return std::filesystem::is_regular_file(first, error) && std::filesystem::equivalent(first, second, error);
  return behind_links(first) == behind_links(second);
}

bool is_among(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  return std::ranges::any_of(list_files(inputs), [&](const std::string& input) {
    return std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, error);
  });
}

}  // namespace

void check_outputs(Command command, std::vector<std::string> inputs, const Options& options) {
  if (options.validate) inputs.push_back(*options.validate);
  const std::vector<Output> outputs = outputs_of(options, command);
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto& [option, path, is_model] = *output;
    if (path.empty() || path == "-") fail<UsageError>("{} takes the name of a file", option);
    if (is_among(path, inputs))
      fail<UsageError>("{} is an input of this run, and would be overwritten. Write to another path", printable(path));
    bool harms_model = !is_model && options.resume &&
                       (is_same_file(path, *options.resume) || is_same_file(path, *options.resume + ".checkpoint"));
    for (const Output& earlier : std::span(outputs.begin(), output)) {
      if (!is_same_file(path, earlier.path)) continue;
      harms_model = harms_model || earlier.is_model;
      if (!harms_model) fail<UsageError>("{} and {} name the same file. Give each its own", earlier.option, option);
    }
    if (harms_model)
      fail<UsageError>("{} {} would overwrite the model. Write to another path", option, printable(path));
    FileLock::check_is_free(path);
  }
}

void check_standard_output(std::vector<std::string> inputs, const Options& options) {
  const std::string standard = "/dev/stdout";
  std::error_code error;
  if (!std::filesystem::is_regular_file(standard, error)) return;
  if (options.validate) inputs.push_back(*options.validate);
  if (options.resume && std::filesystem::exists(*options.resume, error)) inputs.push_back(*options.resume);
  if (is_among(standard, inputs))
    fail<UsageError>("standard output goes to a file that is an input of this run. Send it to another");
  for (const Output& output : outputs_of(options, Command::kTrain)) {
    if (is_same_file(standard, output.path))
      fail<UsageError>("standard output goes to the file of {} too. Send it to another", output.option);
  }
}

}  // namespace schuss
