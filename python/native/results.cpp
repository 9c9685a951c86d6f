#include "native/bindings.h"
#include "report/json.h"
#include "report/plain_text.h"
#include "schuss/studies.h"

namespace schuss::python {
namespace {

template <class Result>
nb::class_<Result> bind_result(nb::module_& module, const char* name) {
  return nb::class_<Result>(module, name)
      .def("json", [](const Result& result) { return text_of(to_json(result)); })
      .def("text", [](const Result& result) { return text_of(to_text(result)); });
}

nb::list series_of(const std::vector<TracePoint>& points) {
  nb::list series;
  for (const TracePoint& point : points)
    series.append(nb::make_tuple(point.rows, point.passes, point.seconds, point.cost));
  return series;
}

nb::dict trace_of(const Summary& summary) {
  nb::dict trace;
  trace["steps"] = series_of(summary.trace.steps);
  trace["batches"] = series_of(summary.trace.batches);
  trace["validation"] = series_of(summary.trace.validation);
  return trace;
}

}  // namespace

void bind_results(nb::module_& module) {
  bind_result<Summary>(module, "Summary")
      .def("trace", trace_of)
      .def("baseline", [](const Summary& summary) { return summary.trace.baseline; })
      .def("warnings", [](const Summary& summary) {
        nb::list warnings;
        for (const std::string& warning : summary.warnings) warnings.append(text_of(warning));
        return warnings;
      });
  bind_result<Evaluation>(module, "Evaluation").def_ro("left_out", &Evaluation::left_out);
  bind_result<LearningCurve>(module, "LearningCurve");
  bind_result<Comparison>(module, "Comparison");
  bind_result<Leaderboard>(module, "Leaderboard").def("summary", [](const Leaderboard& board) {
    return board.summary;
  });
  nb::class_<Inspection>(module, "Inspection")
      .def("json", [](const Inspection& result) { return text_of(to_json(result)); })
      .def("text", [](const Inspection& result) { return text_of(to_text(result, 40)); });
  nb::class_<RowsLeftOut>(module, "RowsLeftOut").def("warnings", [](const RowsLeftOut& left_out) {
    nb::list warnings;
    for (const std::string& warning : left_out.warnings()) warnings.append(text_of(warning));
    return warnings;
  });
}

}  // namespace schuss::python
