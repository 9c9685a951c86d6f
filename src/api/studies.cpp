#include "schuss/studies.h"

#include "api/paths.h"
#include "api/report_files.h"
#include "study/learning_curve.h"
#include "study/line_up.h"
#include "study/race.h"

namespace schuss {
namespace {

auto run_study(Command command, const Data& data, const Options& options, const Observer& observer, const auto& study) {
  check_outputs(command, data.paths(), options);
  ReportFiles reports(command, data, options);
  Session session(options, observer);
  Input input(data, session.options(), observer.stop);
  Problem problem(session, input, nullptr);
  auto result = study(session, problem);
  result.input.seconds = session.seconds();
  reports.write(result);
  return result;
}

}  // namespace

LearningCurve curve(const Data& data, const Options& options, const Observer& observer) {
  check_options(options, Command::kCurve);
  return run_study(Command::kCurve, data, options, observer, learning_curve);
}

Comparison compare(const Data& data, const Options& options, const Observer& observer) {
  check_options(options, Command::kCompare);
  const std::vector<Options> descents = line_up(options);
  return run_study(Command::kCompare, data, options, observer,
                   [&](Session& session, Problem& problem) { return race(session, problem, descents); });
}

}  // namespace schuss
