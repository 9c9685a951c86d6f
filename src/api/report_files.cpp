#include "api/report_files.h"

#include "api/inspection.h"
#include "report/command_line.h"
#include "report/html.h"
#include "report/trace_csv.h"

namespace schuss {
namespace {

void fill(AtomicFile& file, std::string_view content) {
  file.write(content);
  file.commit();
}

}  // namespace

ReportFiles::ReportFiles(Command command, const Data& data, const Options& options) {
  if (options.trace) trace_.emplace(*options.trace);
  if (options.report) {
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
