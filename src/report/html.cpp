#include "report/html.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>

#include "report/json.h"
#include "report/page.h"

namespace schuss {
namespace {

using Json = nlohmann::ordered_json;

/// `result` is what --json prints. `data` has what only the page needs.
std::string page_with(std::string_view kind, const std::string& result, std::string_view command_line, Json data) {
  data["kind"] = kind;
  data["version"] = version();
  data["command"] = command_line;
  data["result"] = Json::parse(result);
  std::string page(page_before_data());
  // Only a < could end the script element that holds the data, and in JSON it can only be within a string.
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace))
    c == '<' ? page += "\\u003c" : page += c;
  return page.append(page_after_data());
}

Json series_json(const std::vector<TracePoint>& points) {
  Json json = Json::array();
  for (const TracePoint& point : points)
    json.push_back({point.rows, point.passes, point.seconds, point.cost, point.mean_cost, point.weight});
  return json;
}

Json points_json(const std::vector<VerdictDetail::Point>& points) {
  Json json = Json::array();
  for (const VerdictDetail::Point& point : points) json.push_back({{"x", point.x}, {"y", point.y}});
  return json;
}

/// Of several classes, each weight stands for the one where it is largest.
Json strongest_weights(const Inspection& inspection) {
  constexpr size_t kShown = 20;
  Json json = Json::array();
  for (const NamedWeight& weight : std::span(inspection.weights).first(std::min(kShown, inspection.weights.size()))) {
    const auto largest = std::ranges::max_element(weight.values, {}, [](double value) { return std::abs(value); });
    Json& entry = json.emplace_back(Json{{"name", weight.name}, {"effect", weight.effect}});
    if (inspection.model.kind != ModelKind::kLinear) continue;  // whose effects have no sign
    entry["weight"] = *largest;
    if (weight.values.size() > 1)
      entry["class"] = inspection.model.classes[static_cast<size_t>(largest - weight.values.begin())];
  }
  return json;
}

Json strongest_curves(const Inspection& inspection) {
  constexpr size_t kShown = 24;
  Json json = Json::array();
  for (const NumberCurve& curve : std::span(inspection.curves).first(std::min(kShown, inspection.curves.size())))
    json.push_back({{"name", curve.name}, {"x", curve.x}, {"y", curve.y}, {"effect", curve.effect}});
  return json;
}

Json run_data(const Summary& summary, const Inspection& inspection) {
  const Trace& trace = summary.trace;
  const VerdictDetail& detail = summary.verdict_detail;
  return {{"trace",
           {{"window", trace.window},
            {"baseline", trace.baseline},
            {"steps", series_json(trace.steps)},
            {"batches", series_json(trace.batches)},
            {"validation", series_json(trace.validation)}}},
          {"roc", points_json(detail.roc)},
          {"calibration", points_json(detail.calibration)},
          {"confusion", {{"classes", detail.confusion_classes}, {"counts", detail.confusion}}},
          {"residuals", points_json(detail.residuals)},
          {"curves", strongest_curves(inspection)},
          {"weights", strongest_weights(inspection)}};
}

}  // namespace

std::string to_html(const Summary& summary, const Inspection& inspection, std::string_view command_line) {
  return page_with("train", to_json(summary), command_line, run_data(summary, inspection));
}

std::string to_html(const Leaderboard& board, const Inspection& inspection, std::string_view command_line) {
  return page_with("tune", to_json(board), command_line, run_data(board.summary, inspection));
}

std::string to_html(const LearningCurve& curve, std::string_view command_line) {
  return page_with("curve", to_json(curve), command_line, Json::object());
}

std::string to_html(const Comparison& comparison, std::string_view command_line) {
  return page_with("compare", to_json(comparison), command_line, Json::object());
}

std::string live_page() {
  std::string page = page_with("serve", R"({"label": ""})", "", Json::object());
  return page.insert(page.find("script-src"), "connect-src 'self'; ");
}

}  // namespace schuss
