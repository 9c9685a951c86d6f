#include "report/json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <array>
#include <unordered_map>

#include "base/text.h"
#include "metrics/diagnosis.h"
#include "report/leaderboard.h"

namespace schuss {
namespace {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD. The library leaves the second block of controls, which terminals obey too.
std::string text_of(const Json& json) {
  std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  std::string safe;
  size_t done = 0;
  for (size_t at = 0; (at = text.find('\xc2', at)) < text.size(); at += 2) {
    const auto code = static_cast<unsigned char>(text[at + 1]);
    if (code >= 0xa0) continue;
    safe.append(text, done, at - done).append(fmt::format("\\u{:04x}", code));
    done = at + 2;
  }
  if (done == 0) return text;
  return safe.append(text, done);
}

void add_rows(uint64_t rows, const RowsLeftOut& left_out, Json& json) {
  json["rows"] = rows;
  json["unlabelled_rows"] = left_out.unlabelled;
  json["skipped_rows"] = left_out.skipped;
}

void add_metrics(const Evaluation& evaluation, Json& json) {
  for (const Metric& metric : evaluation.metrics) json[metric.name] = metric.value;
  for (const Metric& metric : evaluation.metrics) json["baseline"][metric.name] = metric.baseline;
}

void add_columns(const ModelDescription& model, Json& json) {
  json["format"] = name_of(model.format);
  json["label"] = model.label;
  Json& columns = json["columns"] = Json::array();
  for (const ColumnReport& column : model.columns) {
    Json& entry = columns.emplace_back(Json{{"name", column.name}, {"kind", column.kind}});
    if (column.levels > 0 || column.hashed) entry.update({{"levels", column.levels}, {"hashed", column.hashed}});
    if (column.low) entry["low"] = *column.low;
    if (column.high) entry["high"] = *column.high;
  }
}

void add_model(const ModelDescription& model, Json& json) {
  json["loss"] = name_of(model.loss);
  if (!model.classes.empty()) json["classes"] = model.classes;
  Json& settings = json["settings"] = Json::object();
  for (const Setting& setting : model.settings) {
    const Json number = Json::parse(setting.value, nullptr, false);
    settings[setting.name] = setting.value.empty()                              ? Json(true)
                             : number.is_number() && setting.name != "positive" ? number
                                                                                : Json(setting.value);
    if (setting.name == "cross") settings[setting.name] = split(setting.value, '\n');
  }
  add_columns(model, json);
}

void add_study_input(const Summary& input, Json& json) {
  add_rows(input.rows, input.left_out, json);
  json["seconds"] = input.seconds;
  json["validation"] = {{"measured_on", input.verdict_rows}, {"rows", input.verdict.rows}};
  json["baseline_loss"] = input.trace.baseline;
  add_model(input.model, json);
  json["notes"] = input.notes;
  json["warnings"] = input.warnings;
}

Json contestant_json(const Contestant& contestant) {
  Json json = {{"name", contestant.name},
               {"method", name_of(contestant.method)},
               {"batch_size", contestant.batch_size},
               {"rate", contestant.rate},
               {"diverged", contestant.diverged},
               {"loss_after_one_pass", contestant.loss_after_one_pass},
               {"passes_to_mark", contestant.at_mark ? Json(contestant.at_mark->passes) : Json()},
               {"seconds_to_mark", contestant.at_mark ? Json(contestant.at_mark->seconds) : Json()},
               {"points", Json::array()}};
  for (const RacePoint& point : contestant.points)
    json["points"].push_back({{"passes", point.passes}, {"seconds", point.seconds}, {"loss", point.loss}});
  return json;
}

Json findings_json(const StreamFindings& findings) {
  const Metric& metric = findings.against_last_label;
  Json json = {{metric.name, metric.value},
               {"last_label_" + metric.name, metric.baseline},
               {"change_count", findings.change_count},
               {"changes", Json::array()}};
  for (const StreamChange& change : findings.changes) {
    json["changes"].push_back(
        {{"row", change.row}, {"what", change.what}, {"before", change.before}, {"after", change.after}});
  }
  return json;
}

/// One value, or one for each class.
Json per_class(const auto& values, const std::vector<std::string>& classes) {
  if (values.size() == 1) return values[0];
  Json::object_t object;
  for (size_t k = 0; k < values.size(); ++k) object.emplace_back(classes[k], values[k]);
  return object;
}

}  // namespace

std::string to_json(const Summary& summary) {
  Json json;
  add_rows(summary.rows, summary.left_out, json);
  json["passes"] = summary.passes;
  json["seconds"] = summary.seconds;
  json["progressive_loss"] = summary.progressive_loss;
  json["stop_reason"] = summary.stop_reason;
  json["diagnosis"] = {{"state", name_of(summary.diagnosis.state)},
                       {"finding", summary.diagnosis.finding},
                       {"advice", summary.diagnosis.advice}};
  if (summary.stream) json["stream"] = findings_json(*summary.stream);
  json["shard_rows"] = summary.shard_rows;
  for (const RoundTally& tally : summary.rounds) {
    json["rounds"][tally.step] = {{"count", tally.rounds},
                                  {"seconds", tally.seconds},
                                  {"request_bytes", tally.request_bytes},
                                  {"sum_bytes", tally.sum_bytes}};
  }
  Json& verdict = json["verdict"] = {{"measured_on", summary.verdict_rows}, {"rows", summary.verdict.rows}};
  add_metrics(summary.verdict, verdict);
  add_model(summary.model, json);
  Json& chosen = json["chosen"] = Json::array();
  for (const Setting& setting : summary.model.settings) {
    if (setting.chosen) chosen.push_back(setting.name);
  }
  json["notes"] = summary.notes;
  json["warnings"] = summary.warnings;
  return text_of(json);
}

std::string to_json(const ServerStatus& status, bool with_trace) {
  const Summary& summary = status.summary;
  const auto measured = [&](double cost) { return summary.rows > 0 ? Json(cost) : Json(); };
  Json json = {{"state", status.state},
               {"rows", status.rows},
               {"stream_rows", summary.rows},
               {"cost", measured(status.cost)},
               {"window", summary.trace.window},
               {"progressive_loss", measured(summary.progressive_loss)},
               {"following_drift", status.follows_drift},
               {"stream", findings_json(summary.stream.value_or(StreamFindings{}))},
               {"rows_predicted", status.predicted_rows},
               {"pending_predictions", status.pending_predictions},
               {"uptime_seconds", status.seconds},
               {"warnings", summary.warnings}};
  if (!status.trouble.empty()) json["trouble"] = status.trouble;
  if (!summary.model.columns.empty()) add_model(summary.model, json);
  if (!with_trace) return text_of(json);
  Json& trace = json["trace"] = Json::array();
  for (const TracePoint& point : summary.trace.steps) trace.push_back({point.rows, point.cost});
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json(const LearningCurve& curve) {
  Json json = {{"more_data_helps", curve.more_data_helps},
               {"limit", curve.more_data_helps ? "variance" : "bias"},
               {"fewest_rows", curve.fewest_rows},
               {"finding", curve.finding},
               {"enough", curve.enough},
               {"advice", curve.advice},
               {"points", Json::array()}};
  for (const CurvePoint& point : curve.points) {
    json["points"].push_back({{"rows", point.rows},
                              {"train_loss", point.train_loss},
                              {"train_error", point.train_error},
                              {"validation_loss", point.validation_loss},
                              {"validation_error", point.validation_error},
                              {"fits", point.fits}});
  }
  add_study_input(curve.input, json);
  return text_of(json);
}

std::string to_json(const Comparison& comparison) {
  Json json = {{"finding", comparison.finding},
               {"advice", comparison.advice},
               {"mark", comparison.mark},
               {"runs", Json::array()}};
  for (const Contestant& contestant : comparison.contestants) json["runs"].push_back(contestant_json(contestant));
  add_study_input(comparison.input, json);
  return text_of(json);
}

std::string to_json(const Leaderboard& board) {
  constexpr std::array kFates = {"finished", "dropped", "out_of_time", "failed"};
  Json json = {{"finding", board.finding},
               {"options", option_words(board.settings)},
               {"command", train_command(board, board.settings)},
               {"metric", board.metric},
               {"judged_rows", board.judged_rows},
               {"leaderboard", Json::array()}};
  for (size_t i = 0; i < board.candidates.size(); ++i) {
    const Candidate& line = board.candidates[i];
    Options options = board.given;
    for (const Setting& setting : line.settings) {
      if (setting.name == "model") set_option(options, setting.name, setting.value);
    }
    json["leaderboard"].push_back({{"options", option_words(line.settings)},
                                   {"command", train_command(board, line.settings)},
                                   {"model", name_of(model_kind(options))},
                                   {"loss", line.loss},
                                   {"best", i == board.best},
                                   {"default", i == board.default_run},
                                   {"status", kFates.at(static_cast<size_t>(line.fate))},
                                   {"reason", line.reason},
                                   {"hold_out", line.hold_out ? Json(*line.hold_out) : Json()},
                                   {"fold_losses", line.fold_losses},
                                   {"rows", line.rows},
                                   {"seconds", line.seconds},
                                   {"ended", line.ended},
                                   {"side_by_side", line.company}});
  }
  json.update(Json::parse(to_json(board.summary)));
  return text_of(json);
}

std::string packing_to_json(const Summary& summary) {
  Json json;
  add_rows(summary.rows, summary.left_out, json);
  json["seconds"] = summary.seconds;
  add_columns(summary.model, json);
  json["notes"] = summary.notes;
  return text_of(json);
}

std::string to_json(const Evaluation& evaluation) {
  Json json;
  add_rows(evaluation.rows, evaluation.left_out, json);
  add_metrics(evaluation, json);
  return text_of(json);
}

std::string to_json(const Inspection& inspection) {
  Json json;
  json["rows"] = inspection.model.rows;
  add_model(inspection.model, json);
  const Collisions& collisions = inspection.collisions;
  json["collisions"] = {{"features_with_own_slot", collisions.own_slots},
                        {"hashed_features", std::round(collisions.hashed_features)},
                        {"table_slots", collisions.table_slots},
                        {"used_slots", collisions.used_slots},
                        {"colliding_share", collisions.colliding_share}};
  const ModelKind kind = inspection.model.kind;
  if (kind != ModelKind::kMlp) json["intercept"] = per_class(inspection.intercept, inspection.model.classes);
  // Appended directly, because inserting into an ordered object searches all of it.
  Json::object_t weights;
  Json::object_t effects;
  Json::object_t factors;
  Json::object_t centres;
  std::unordered_map<std::string, size_t> taken;  // with the number of its repeats
  weights.reserve(inspection.weights.size());
  effects.reserve(inspection.weights.size());
  for (const NamedWeight& weight : inspection.weights) {
    std::string name = weight.name;
    while (!taken.emplace(name, 0).second) {
      const size_t repeats = ++taken[name];
      name += repeats == 1 ? "'" : fmt::format("'{}", repeats);
    }
    if (kind != ModelKind::kLinear) factors.emplace_back(name, weight.factors);
    if (kind != ModelKind::kLinear && weight.centre != 0) centres.emplace_back(name, weight.centre);
    if (kind != ModelKind::kMlp) weights.emplace_back(name, per_class(weight.values, inspection.model.classes));
    effects.emplace_back(std::move(name), weight.effect);
  }
  Json::object_t curves;
  curves.reserve(inspection.curves.size());
  for (const NumberCurve& curve : inspection.curves) {
    curves.emplace_back(
        curve.name,
        Json{{"effect", curve.effect}, {"x", curve.x}, {"y", per_class(curve.y, inspection.model.classes)}});
  }
  if (!curves.empty()) json["curves"] = std::move(curves);
  // Each key comes before any large value, since adding a key copies the others.
  if (kind != ModelKind::kMlp) json["weights"] = nullptr;
  const char* vectors = kind == ModelKind::kFm ? "factors" : "first_layer";
  for (const NetworkLayer& layer : inspection.layers)
    json["layers"].push_back({{"weights", layer.weights}, {"biases", layer.biases}});
  if (kind != ModelKind::kLinear) json.update({{"centres", std::move(centres)}, {vectors, nullptr}});
  json["effects"] = std::move(effects);
  if (kind != ModelKind::kMlp) json["weights"] = std::move(weights);
  if (kind != ModelKind::kLinear) json[vectors] = std::move(factors);
  return text_of(json);
}

}  // namespace schuss
