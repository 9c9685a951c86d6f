#include "server/request_counts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace schuss::server {
namespace {

std::string heading_of(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP schuss_{0} {1}\n# TYPE schuss_{0} {2}\n", name, help, type);
}

}  // namespace

void RequestCounts::add(std::string_view path, int status, double seconds) {
  OfPath& counts = paths_[path];
  ++counts.by_status[status];
  ++counts.by_time[static_cast<size_t>(std::ranges::lower_bound(kBounds, seconds) - kBounds.begin())];
  counts.seconds += seconds;
}

std::string RequestCounts::text() const {
  std::string text = heading_of("requests_total", "counter", "Requests by path and status.");
  for (const auto& [path, counts] : paths_) {
    for (const auto& [status, count] : counts.by_status)
      text += fmt::format("schuss_requests_total{{path=\"{}\",code=\"{}\"}} {}\n", path, status, count);
  }
  text += heading_of("request_duration_seconds", "histogram", "From a request's last byte to its response.");
  for (const auto& [path, counts] : paths_) {
    uint64_t total = 0;
    for (size_t i = 0; i < counts.by_time.size(); ++i) {
      text += fmt::format("schuss_request_duration_seconds_bucket{{path=\"{}\",le=\"{}\"}} {}\n", path,
                          i < kBounds.size() ? fmt::format("{}", kBounds[i]) : "+Inf", total += counts.by_time[i]);
    }
    text += fmt::format("schuss_request_duration_seconds_sum{{path=\"{}\"}} {}\n", path, counts.seconds);
    text += fmt::format("schuss_request_duration_seconds_count{{path=\"{}\"}} {}\n", path, total);
  }
  return text;
}

std::string metric_text(std::string_view name, std::string_view help, double value) {
  const std::string number = std::isnan(value)   ? "NaN"
                             : std::isinf(value) ? (value > 0 ? "+Inf" : "-Inf")
                                                 : fmt::format("{}", value);
  return heading_of(name, name.ends_with("_total") ? "counter" : "gauge", help) +
         fmt::format("schuss_{} {}\n", name, number);
}

}  // namespace schuss::server
