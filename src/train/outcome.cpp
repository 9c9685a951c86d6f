#include "train/outcome.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "kernels/vectors.h"
#include "metrics/diagnosis.h"
#include "metrics/scorecard.h"
#include "train/leaks.h"
#include "train/level_doubts.h"
#include "train/stepper.h"
#include "train/symptoms.h"
#include "train/verdict_detail.h"

namespace schuss {
namespace {

/// The same score for every row.
Predictions with_scores(const kernels::Rows& rows, const std::vector<float>& scores) {
  Predictions predictions;
  for (size_t r = 0; r < rows.count; ++r) {
    predictions.scores.insert(predictions.scores.end(), scores.begin(), scores.end());
    predictions.labels.push_back(rows.labels[r]);
    predictions.weights.push_back(rows.weight(r));
  }
  return predictions;
}

void check_not_diverged(const ModelData& model, const Predictions& on_sample, bool may_have_drifted) {
  constexpr double kFarWorse = 10;
  if (!model.weights.is_finite()) fail<Divergence>("the weights overflowed");
  const kernels::LossFunction loss = model.target.loss_function();
  const double at_start = std::max(with_scores(on_sample.rows(), std::vector<float>(loss.width())).mean_cost(loss),
                                   with_scores(on_sample.rows(), model.target.baseline_scores()).mean_cost(loss));
  const double at_end = on_sample.mean_cost(loss);
  if (!std::isfinite(at_end) || (at_end > kFarWorse * at_start + 1e-6 && !may_have_drifted)) {
    fail<Divergence>("the cost rose from {:.4g} to {:.4g}", at_start * model.target.cost_unit(),
                     at_end * model.target.cost_unit());
  }
}

void suggest_softmax(Session& session, const Evidence& evidence, const Schema& schema) {
  constexpr size_t kFew = 30;
  const Layout layout = schema.layout();
  std::set<double> values;
  for (const uint32_t* record : evidence.survey.few()) {
    const double value = std::bit_cast<float>(record[layout.label()]) + schema.label().origin;
    values.insert(value);
    if (value != std::floor(value) || values.size() > kFew) return;
  }
  if (values.size() < 3) return;
  session.warn(
      "{} has only {} whole numbers, and was learned as an amount. If they stand for classes, pass --loss softmax.",
      in_quotes(schema.label().name), values.size());
}

void warn_of_data(Session& session, const Evidence& evidence, const ModelData& model, const Batch& sample) {
  const Column& label = model.schema.label();
  if (!model.target.has_classes()) {
    const Moments moments = evidence.survey.columns.label();
    if (moments.low == moments.high)
      session.warn("Every row has the same label in {}, so the model is a constant.", in_quotes(label.name));
    if (!session.options().loss) suggest_softmax(session, evidence, model.schema);
    if (std::isfinite(evidence.coding.low) || std::isfinite(evidence.coding.high)) {
      session.warn(
          "{} runs from {:g} to {:g}, and its farthest values lie so far beyond the rest that they were held within "
          "{:g} to {:g}. "
          "Check them. --no-scale learns them as they are.",
          in_quotes(label.name), moments.low + label.origin, moments.high + label.origin,
          std::max<double>(moments.low, evidence.coding.low) + label.origin,
          std::min<double>(moments.high, evidence.coding.high) + label.origin);
    }
  }
  for (const std::string& warning : levels_alike(model)) session.warn("{}", warning);
  UnseenLevels unseen(model);
  unseen.add(evidence.validation);
  for (const std::string& warning : unseen.warnings())
    session.warn("{}: {}", printable(session.options().validate.value_or("Validation")), warning);
  for (const std::string& name : find_leaks(model, sample)) {
    session.warn(
        "{} alone gives the label away. If it is not known at the time of a prediction, leave it out with --ignore.",
        in_quotes(name));
  }
  for (const std::string& warning : session.summary().left_out.warnings()) session.warn("{}", warning);
}

}  // namespace

void judge(Session& session, const Evidence& evidence, ModelData& model) {
  const Featuriser featuriser{model.schema.layout(), model.scales, model.target, evidence.coding};
  const auto predict_rows = [&](Records records) {
    return predict(Dataset(records, featuriser, session.pool()), model.weights, session.pool());
  };
  const Predictions on_sample = predict_rows(evidence.survey.few());
  // An earlier model may not suit these rows. A stream whose steps cannot overshoot has only followed its last rows.
  const Options& options = session.options();
  const bool is_damped_stream =
      options.stream && !options.rate && options.update.value_or(Update::kAdaptive) == Update::kAdaptive;
  check_not_diverged(model, on_sample, is_damped_stream || (options.resume && model.rows > session.summary().rows));

  Summary& summary = session.summary();
  const bool has_file = !evidence.validation.empty();
  const bool has_held_out = !evidence.held_out.labels.empty();
  const Predictions judged = has_file       ? predict_rows(evidence.validation)
                             : has_held_out ? evidence.held_out
                                            : on_sample;
  summary.verdict_rows = has_file ? "validation rows" : has_held_out ? "held-out rows" : "training rows";
  if (model.target.loss == Loss::kHinge) model.target.sharpness = fit_sharpness(judged);
  Scorecard scorecard(model.target);
  scorecard.add(judged.rows(), judged.scores.data());
  summary.verdict = scorecard.result();

  const Metric& loss = summary.verdict.metrics.front();
  if (!beats_baseline(summary.verdict) && loss.baseline > 0) {
    session.warn("The model does no better than the constant baseline: {} {:.4g} against {:.4g}.", loss.name,
                 loss.value, loss.baseline);
  }
  const Batch sample = featuriser.batch_of(evidence.survey.few());
  measure_spreads(sample, model);
  warn_of_data(session, evidence, model, sample);
  summary.symptoms = examine(model, sample, on_sample, judged);
  if (session.options().report) summary.verdict_detail = detail_of(judged, model);
}

// By ternary search on its logarithm.
float fit_sharpness(const Predictions& predictions) {
  const auto cost = [&](double log_factor) {
    Predictions scaled = predictions;
    for (float& score : scaled.scores) score *= static_cast<float>(std::exp(log_factor));
    return scaled.mean_cost({.kind = Loss::kLogistic});
  };
  double low = -5;
  double high = 2.5;
  while (high - low > 0.01) {
    const double third = (high - low) / 3;
    cost(low + third) < cost(high - third) ? high -= third : low += third;
  }
  return static_cast<float>(std::exp(low));
}

void measure_spreads(const Batch& sample, ModelData& model) {
  const auto rows = static_cast<double>(sample.count);
  const auto deviation = [&](double sum, double squares) {
    return static_cast<float>(std::sqrt(std::max(0.0, squares / rows - sum * sum / (rows * rows))));
  };
  Spreads spreads{.otherwise = static_cast<float>(std::sqrt(0.5 / rows))};
  std::vector<double> sums(sample.columns);
  std::vector<double> squares(sample.columns);
  for (size_t r = 0; r < sample.count; ++r) {
    for (size_t j = 0; j < sample.columns; ++j) {
      const double value = sample.dense[r * sample.stride() + j];
      sums[j] += value;
      squares[j] += value * value;
    }
  }
  for (size_t j = 0; j < sample.columns; ++j) spreads.dense.push_back(deviation(sums[j], squares[j]));

  const kernels::Rows view = sample.rows();
  Buffer<uint64_t> entries(view.all_slots().size());
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = uint64_t{view.slots[i]} << 32 | std::bit_cast<uint32_t>(view.value(i));
  kernels::sort(entries);
  for (size_t i = 0; i < entries.size();) {
    const auto slot = static_cast<uint32_t>(entries[i] >> 32);
    double sum = 0;
    double square = 0;
    for (; i < entries.size() && entries[i] >> 32 == slot; ++i) {
      const double value = std::bit_cast<float>(static_cast<uint32_t>(entries[i]));
      sum += value;
      square += value * value;
    }
    spreads.slots.push_back(slot);
    spreads.of_slots.push_back(deviation(sum, square));
  }
  model.spreads = std::move(spreads);
}

void summarise_run(Session& session, const ModelData& model, const CostMonitor& monitor, const Batch& sample) {
  Summary& summary = session.summary();
  summary.model = model.describe();
  if (summary.shard_rows.empty()) summary.shard_rows = {summary.rows};
  summary.progressive_loss = monitor.first_pass_mean();
  summary.trace = monitor.trace();
  summary.trace.baseline =
      with_scores(sample.rows(), model.target.baseline_scores()).mean_cost(model.target.loss_function()) *
      model.target.cost_unit();
}

}  // namespace schuss
