#include "api/report_files.h"

#include <filesystem>

#include "api/inspection.h"
#include "api/paths.h"
#include "base/fail.h"
#include "base/text.h"
#include "report/command_line.h"
#include "report/html.h"
#include "report/trace_csv.h"

namespace schuss {
namespace {

/// Neither need exist yet. Devices such as /dev/null can be shared.
bool is_same_file(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(first, error)) return fs::is_regular_file(first, error) && fs::equivalent(first, second, error);
  const auto resolve = [&](const std::string& path) { return fs::weakly_canonical(fs::absolute(path, error), error); };
  return resolve(first) == resolve(second) && !error;
}

void check_path(std::string_view name, const std::string& path, std::vector<std::string> inputs,
                const Options& options) {
  if (path.empty() || path == "-") fail<UsageError>("--{} takes the name of a file", name);
  if (options.validate) inputs.push_back(*options.validate);
  check_is_no_input(path, inputs);
  for (const std::optional<std::string>& model : {options.output, options.resume}) {
    if (model && (is_same_file(path, *model) || is_same_file(path, *model + ".checkpoint")))
      fail<UsageError>("--{} {} would overwrite the model. Write to another path", name, printable(path));
  }
}

void fill(AtomicFile& file, std::string_view content) {
  file.write(content);
  file.commit();
}

}  // namespace

ReportFiles::ReportFiles(Command command, const Data& data, const Options& options) {
  if (options.trace && options.report && is_same_file(*options.trace, *options.report))
    fail<UsageError>("--trace and --report name the same file. Give each its own");
  if (options.trace) {
    check_path("trace", *options.trace, data.paths(), options);
    trace_.emplace(*options.trace);
  }
  if (options.report) {
    check_path("report", *options.report, data.paths(), options);
    report_.emplace(*options.report);
    command_line_ = command_line(command, data.paths(), options);
  }
}

void ReportFiles::write(const Summary& summary, const ModelData* model) {
  if (trace_) fill(*trace_, trace_csv(summary));
  if (report_) fill(*report_, to_html(summary, model != nullptr ? inspect_model(*model) : Inspection{}, command_line_));
}

void ReportFiles::write(const LearningCurve& curve) {
  if (report_) fill(*report_, to_html(curve, command_line_));
}

void ReportFiles::write(const Leaderboard& board, const ModelData& model) {
  if (report_) fill(*report_, to_html(board, inspect_model(model), command_line_));
}

void ReportFiles::write(const Comparison& comparison) {
  if (report_) fill(*report_, to_html(comparison, command_line_));
}

}  // namespace schuss
