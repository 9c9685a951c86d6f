#include "report/plain_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "metrics/diagnosis.h"
#include "report/leaderboard.h"
#include "report/study_text.h"

namespace schuss {
namespace {

std::string line(std::string_view heading, std::string_view text) {
  return fmt::format("{:<10} {}\n", heading, printable(text));
}

std::string rows_text(uint64_t rows, const RowsLeftOut& left_out) {
  std::string text = with_commas(rows);
  if (left_out.unlabelled > 0) text += fmt::format(", apart from {} without a label", with_commas(left_out.unlabelled));
  if (left_out.skipped > 0) text += fmt::format(", after skipping {}", counted(left_out.skipped, "bad row"));
  return text;
}

std::string column_text(const ColumnReport& column) {
  std::string name = printable(column.name);
  if (column.hashed) return name + " (hashed)";
  if (column.levels > 0) return fmt::format("{} ({})", name, with_commas(column.levels));
  if (column.low && column.high) return fmt::format("{} (held within {:g} to {:g})", name, *column.low, *column.high);
  if (column.low || column.high)
    return fmt::format("{} (held to at {} {:g})", name, column.low ? "least" : "most",
                       column.low.value_or(column.high.value_or(0)));
  return name;
}

std::string columns_text(const ModelDescription& model) {
  if (model.format != Format::kCsv) return line("Format", name_of(model.format));
  std::string text;
  for (const auto& [kind, heading] : {std::pair("number", "Numbers"),
                                      {"category", "Categories"},
                                      {"text", "Text"},
                                      {"date", "Dates"},
                                      {"weight", "Weight"},
                                      {"ignored", "Left out"}}) {
    std::vector<std::string> names;
    for (const ColumnReport& column : model.columns) {
      if (column.kind == kind) names.push_back(column_text(column));
    }
    if (!names.empty()) text += line(heading, join(names, ", ", 30));
  }
  return text;
}

std::string label_text(const ModelDescription& model) {
  const std::string name = printable(model.label);
  if (model.classes.empty()) return line("Label", name + ", an amount");
  if (model.classes.size() == 2)
    return line("Label",
                fmt::format("{}: {} against {}", name, in_quotes(model.classes[1]), in_quotes(model.classes[0])));
  return line("Label", fmt::format("{}: {} ({})", name, counted(model.classes.size(), "class"),
                                   printable(join(model.classes, ", ", 12))));
}

std::string settings_text(const ModelDescription& model, std::string_view heading, bool chosen) {
  std::vector<std::string> words;
  for (const Setting& setting : model.settings) {
    if (setting.chosen != chosen) continue;
    for (const std::string_view item : split(setting.value, '\n'))
      words.push_back(item.empty() ? "--" + setting.name : typed_option(setting.name, item));
  }
  return words.empty() ? "" : line(heading, join(words, " "));
}

std::string metrics_text(const Evaluation& evaluation) {
  std::string text = fmt::format("{:<14} {:>12} {:>12}\n", "", "model", "baseline");
  for (const Metric& metric : evaluation.metrics)
    text += fmt::format("{:<14} {:>12.6g} {:>12.6g}\n", metric.name, metric.value, metric.baseline);
  return text;
}

std::string notes_text(const Summary& summary) {
  std::string text;
  for (const std::string& note : summary.notes) text += line("Note", note);
  return text;
}

std::string findings_text(const StreamFindings& findings) {
  constexpr size_t kMostChangesShown = 3;
  const Metric& metric = findings.against_last_label;
  std::string text = line("Last label", fmt::format("to repeat it gives {} {:.4g}, where the model had {:.4g}",
                                                    metric.name, metric.baseline, metric.value));
  const size_t shown = std::min(kMostChangesShown, findings.changes.size());
  if (findings.change_count > shown)
    text += line("Changes", fmt::format("{}, of which these are the last:", with_commas(findings.change_count)));
  for (const StreamChange& change : std::span(findings.changes).last(shown)) text += line("Change", change.text);
  return text;
}

std::string study_heading(const Summary& input) {
  return line("Rows", rows_text(input.rows, input.left_out)) + label_text(input.model) + columns_text(input.model) +
         notes_text(input) +
         line("Validation", fmt::format("{} {}", with_commas(input.verdict.rows), input.verdict_rows)) + "\n";
}

std::string collisions_text(const Collisions& collisions) {
  if (collisions.table_slots == 0) return "none: every feature has a weight of its own";
  return fmt::format("{} {} features are hashed into {} slots, and {:.2g}% of them collide. --bits sets the size",
                     collisions.used_slots == collisions.table_slots ? "over" : "about",
                     with_commas(static_cast<uint64_t>(collisions.hashed_features)),
                     with_commas(collisions.table_slots), 100 * collisions.colliding_share);
}

/// Of several classes, shows the one with the largest weight.
std::string weight_line(const std::vector<double>& values, std::string_view effect, std::string name,
                        const std::vector<std::string>& classes) {
  if (values.empty()) return fmt::format("{:>25}  {}\n", effect, name);
  const auto largest = std::ranges::max_element(values, {}, [](double value) { return std::abs(value); });
  if (values.size() > 1)
    name += fmt::format(" (for {})", in_quotes(classes[static_cast<size_t>(largest - values.begin())]));
  return fmt::format("{:>14.7g} {:>10}  {}\n", *largest, effect, name);
}

/// A bar for the height at each point. Of several classes, shows the one whose curve spans the most.
std::string curve_line(const NumberCurve& curve, const std::vector<std::string>& classes) {
  constexpr std::array<std::string_view, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr size_t kMostBars = 34;
  const auto span_of = [](const std::vector<double>& y) { return std::ranges::max(y) - std::ranges::min(y); };
  const auto widest = std::ranges::max_element(curve.y, {}, span_of);
  const auto [low, high] = std::ranges::minmax(*widest);
  const size_t shown = std::min(kMostBars, curve.x.size());
  std::string bars;
  for (size_t i = 0; i < shown; ++i) {
    const double height = (*widest)[i * (curve.x.size() - 1) / (shown - 1)];
    const double share = (height - low) / (high - low);
    bars += kBars[share > 0 && share <= 1 ? static_cast<size_t>(7.999 * share) : 0];
  }
  const std::string of_class =
      curve.y.size() > 1 ? fmt::format(" (for {})", in_quotes(classes[static_cast<size_t>(widest - curve.y.begin())]))
                         : "";
  return fmt::format("{:>10.3g} {:>10.3g} {:>10.3g}  {} {:g} {} {:g}{}\n", low, high, curve.effect,
                     printable(curve.name) + ":", curve.x.front(), bars, curve.x.back(), of_class);
}

}  // namespace

std::string to_text(const Summary& summary) {
  std::string text = line("Rows", rows_text(summary.rows, summary.left_out)) + label_text(summary.model) +
                     columns_text(summary.model) + notes_text(summary);
  text += settings_text(summary.model, "Given", false) + settings_text(summary.model, "Chosen", true);
  text += line("Stopped",
               fmt::format("{} ({}, {:.3g} s)", summary.stop_reason, counted(summary.passes, "pass"), summary.seconds));
  text += line("Cost",
               fmt::format("{:.6g} over the first pass, each row taken before its update", summary.progressive_loss));
  if (summary.stream) text += findings_text(*summary.stream);
  text += line("Diagnosis", fmt::format("{}. {}", name_of(summary.diagnosis.state), summary.diagnosis.finding));
  if (!summary.diagnosis.advice.empty()) text += line("Advice", summary.diagnosis.advice);
  return text + fmt::format("\nOn {} {}:\n", with_commas(summary.verdict.rows), summary.verdict_rows) +
         metrics_text(summary.verdict);
}

std::string to_text(const LearningCurve& curve) {
  return study_heading(curve.input) + curve_plot(curve) + "\n" + curve_table(curve) + "\n" +
         line("Limit", curve.finding) + line("Enough", curve.enough) + line("Advice", curve.advice);
}

std::string to_text(const Comparison& comparison) {
  return study_heading(comparison.input) + comparison_plot(comparison) + "\n" + comparison_table(comparison) + "\n" +
         line("Finding", comparison.finding) + (comparison.advice.empty() ? "" : line("Advice", comparison.advice));
}

std::string to_text(const Leaderboard& board) {
  const Summary& summary = board.summary;
  return line("Rows", rows_text(summary.rows, summary.left_out)) + label_text(summary.model) +
         columns_text(summary.model) + notes_text(summary) + "\n" + leaderboard_table(board) + "\n" +
         line("Finding", fmt::format("{} ({}, {:.3g} s)", board.finding, counted(board.candidates.size(), "candidate"),
                                     summary.seconds)) +
         line("Model", printable(train_command(board, board.settings)));
}

std::string packing_to_text(const Summary& summary) {
  return line("Rows", rows_text(summary.rows, summary.left_out)) + line("Label", printable(summary.model.label)) +
         columns_text(summary.model) + notes_text(summary);
}

std::string to_text(const Evaluation& evaluation) {
  return line("Rows", rows_text(evaluation.rows, evaluation.left_out)) + "\n" + metrics_text(evaluation);
}

std::string to_text(const Inspection& inspection, size_t most_weights) {
  const ModelDescription& model = inspection.model;
  std::string text = line("Rows", with_commas(model.rows)) + label_text(model) + columns_text(model) +
                     settings_text(model, "Settings", false);
  text += line("Collisions", collisions_text(inspection.collisions));
  if (inspection.words_are_weighted)
    text += line("Note", "The weight of a word applies to its tf-idf share of the row's text.");
  if (!inspection.curves.empty())
    text += fmt::format("\n{:>10} {:>10} {:>10}  {}\n", "lowest", "highest", "effect", "curve");
  for (const NumberCurve& curve : std::span(inspection.curves).first(std::min(most_weights, inspection.curves.size())))
    text += curve_line(curve, model.classes);

  if (model.kind == ModelKind::kFm)
    text += line("Note", "Weights are the linear part. Effects count the factors too, which --json lists.");
  if (model.kind == ModelKind::kMlp)
    text += line("Note",
                 "A network has no weight for a feature. Effects are those on its first layer, which --json lists.");
  text += fmt::format("\n{:>14} {:>10}  {}\n", model.kind == ModelKind::kMlp ? "" : "weight", "effect", "feature");
  if (model.kind != ModelKind::kMlp) text += weight_line(inspection.intercept, "", "(intercept)", model.classes);
  const size_t shown = std::min(most_weights, inspection.weights.size());
  for (const NamedWeight& weight : std::span(inspection.weights).first(shown)) {
    text += weight_line(weight.values, fmt::format("{:.3g}", weight.effect),
                        printable(weight.name) + (weight.hashed ? " (hashed)" : ""), model.classes);
  }
  if (shown < inspection.weights.size())
    text += fmt::format("and {} more, which --top or --json shows\n", with_commas(inspection.weights.size() - shown));
  return text;
}

}  // namespace schuss
