#include "report/trace_csv.h"

#include <fmt/core.h>

#include <algorithm>

namespace schuss {

std::string trace_csv(const Summary& summary) {
  const bool is_likelihood = summary.model.loss == Loss::kLogistic || summary.model.loss == Loss::kSoftmax;
  std::string csv = fmt::format("rows,passes,seconds,cost,window{}\n", is_likelihood ? ",log_likelihood" : "");
  const auto add = [&](const TracePoint& point, uint64_t window) {
    csv += fmt::format("{},{:.9g},{:.6f},{:.9g},{}", point.rows, point.passes, point.seconds, point.cost, window);
    csv += is_likelihood ? fmt::format(",{:.9g}\n", -point.cost) : "\n";
  };
  for (const TracePoint& point : summary.trace.steps) add(point, std::min(point.rows, summary.trace.window));
  for (const TracePoint& point : summary.trace.batches) add(point, summary.rows);
  return csv;
}

}  // namespace schuss
