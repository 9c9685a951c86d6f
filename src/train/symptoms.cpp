#include "train/symptoms.h"

#include <algorithm>
#include <cmath>

#include "kernels/vectors.h"
#include "train/stepper.h"

namespace schuss {
namespace {

/// The sizes of one row's gradient g.
struct GradientNoise {
  double squares = 0;           ///< The mean of |g|^2.
  double dense_deviations = 0;  ///< The sum, over the dense weights, of the root of the mean of g_j^2.
  double sparse_deviations = 0;
};

GradientNoise gradient_noise(const ModelData& model, const Batch& sample, const Predictions& on_sample) {
  const kernels::LossFunction loss = model.target.loss_function();
  const kernels::Rows rows = sample.rows();
  Buffer<float> slopes(on_sample.scores.size());
  kernels::slopes(loss, rows, on_sample.scores.data(), slopes.data());
  GradientNoise noise;
  std::vector<double> slope_squares(loss.outputs);
  std::vector<double> column_squares(rows.columns);
  for (size_t r = 0; r < rows.count; ++r) {
    double length = 0;
    for (size_t j = 0; j < rows.columns; ++j) {
      const double value = rows.dense[r * rows.stride + j];
      column_squares[j] += value * value;
      length += value * value;
    }
    if (rows.starts != nullptr) {
      for (size_t i = rows.starts[r]; i < rows.starts[r + 1]; ++i) length += rows.value(i) * rows.value(i);
    }
    for (size_t k = 0; k < loss.outputs; ++k) {
      const double slope = slopes[r * loss.width() + k];
      slope_squares[k] += slope * slope;
      noise.squares += slope * slope * length;
    }
  }
  const auto count = static_cast<double>(rows.count);
  noise.squares /= count;
  // A slope and a feature are taken as independent.
  double slope_deviations = 0;
  for (const double squares : slope_squares) slope_deviations += std::sqrt(squares / count);
  for (const double squares : column_squares) noise.dense_deviations += slope_deviations * std::sqrt(squares / count);
  for (const float spread : model.spreads.of_slots) noise.sparse_deviations += slope_deviations * spread;
  return noise;
}

/// Where descent and noise balance, steps of size a_j on gradients of variance v_j leave the cost sum(a_j v_j) / 4
/// above its minimum, whatever the curvature. A batch divides v_j by its rows.
double wander(const DescentSettings& settings, double rows_learned, const GradientNoise& noise) {
  const auto batch = static_cast<double>(settings.batch_size);
  const double rate = settings.rule.rate_at(static_cast<uint64_t>(rows_learned / batch));
  constexpr double kMomentumGain = 10;  // 1 / (1 - 0.9)
  switch (settings.rule.kind) {
    case Update::kPlain:
      return rate * noise.squares / batch / 4;
    case Update::kMomentum:
      return kMomentumGain * rate * noise.squares / batch / 4;
    case Update::kAdam:  // a_j = rate / sqrt(v_j)
      return rate * (noise.dense_deviations + noise.sparse_deviations) / std::sqrt(batch) / 4;
    default:  // a_j = rate / sqrt(steps v_j). Rare features are far from any balance.
      return rate * noise.dense_deviations / std::sqrt(rows_learned) / 4;
  }
}

/// Stretches the scores about their mean by 2, 4, 8, ... for as long as the cost does not rise. Gives the share of
/// the cost that this saves, if luck cannot explain it.
double headroom(const Predictions& predictions, const kernels::LossFunction& loss) {
  constexpr int kMostDoublings = 30;
  constexpr double kSure = 4;  // standard errors
  const kernels::Rows rows = predictions.rows();
  const size_t width = loss.width();
  std::vector<double> means(width);
  for (size_t r = 0; r < rows.count; ++r) {
    for (size_t k = 0; k < width; ++k) means[k] += predictions.scores[r * width + k] / static_cast<double>(rows.count);
  }
  Buffer<float> before(rows.count);
  Buffer<float> after(rows.count);
  Buffer<float> scores = predictions.scores;
  const double total = kernels::costs(loss, rows, scores.data(), before.data());
  double lowest = total;
  double share = 0;
  for (int doubling = 0; doubling < kMostDoublings; ++doubling) {
    for (size_t r = 0; r < rows.count; ++r) {
      for (size_t k = 0; k < width; ++k) scores[r * width + k] += scores[r * width + k] - static_cast<float>(means[k]);
    }
    const double stretched = kernels::costs(loss, rows, scores.data(), after.data());
    if (!(stretched <= lowest + 1e-5 * std::abs(lowest))) break;
    lowest = stretched;
    double squares = 0;
    for (size_t r = 0; r < rows.count; ++r) squares += std::pow(rows.weight(r) * (before[r] - after[r]), 2);
    if (total - stretched > kSure * std::sqrt(squares)) share = (total - stretched) / std::abs(total);
  }
  return share;
}

}  // namespace

Symptoms examine(const ModelData& model, const Batch& sample, const Predictions& on_sample, const Predictions& judged) {
  Options used;
  for (const Setting& setting : model.settings) set_option(used, setting.name, setting.value);
  if (used.method == Method::kLbfgs || sample.count == 0) return {};
  const Penalty penalty{used.l1.value_or(0), used.l2.value_or(0)};
  const DescentSettings settings = descent_settings(used, model.target, *model.vocabulary, penalty, model.rows);
  Symptoms symptoms{.averaged = settings.averages};
  const auto rows_learned = static_cast<double>(model.rows) * static_cast<double>(used.passes.value_or(1));
  if (used.method != Method::kBatch && model.weights.shape.is_linear()) {
    symptoms.wander =
        wander(settings, rows_learned, gradient_noise(model, sample, on_sample)) * model.target.cost_unit();
  }
  // A penalty that the user chose may hold the weights back on purpose.
  const bool is_held_back = std::ranges::any_of(model.settings, [](const Setting& setting) {
    return (setting.name == "l1" || setting.name == "l2") && !setting.chosen && setting.value != "0";
  });
  // With a given number of passes no rows are held out, and any such predictions are those of the penalty's search.
  const bool has_given_passes = std::ranges::any_of(
      model.settings, [](const Setting& setting) { return setting.name == "passes" && !setting.chosen; });
  if (!is_held_back) symptoms.headroom = headroom(has_given_passes ? on_sample : judged, settings.loss);
  return symptoms;
}

}  // namespace schuss
