#include "reference.h"

#include <algorithm>
#include <cmath>

namespace schuss::test {
namespace {

/// max(x, 0), but a parabola within half of `rounding` from the corner.
double rounded_corner(double x, double rounding) {
  return std::abs(x) >= rounding / 2 ? std::max(x, 0.0) : std::pow(x + rounding / 2, 2) / (2 * rounding);
}

}  // namespace

std::vector<Feature> features_of(const kernels::Rows& rows, size_t row, const Shape& shape) {
  std::vector<Feature> features;
  features.reserve(rows.columns);
  for (size_t j = 0; j < rows.columns; ++j) features.push_back({j * shape.width, rows.dense[row * rows.stride + j]});
  if (rows.starts == nullptr) return features;
  for (size_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
    features.push_back({shape.dense_size() + rows.slots[entry] * shape.width, rows.value(entry)});
  }
  return features;
}

bool is_intercept(const Shape& shape, size_t index) { return index / shape.width == shape.columns - 1; }

Doubles to_doubles(const Weights& weights) { return {weights.values.begin(), weights.values.end()}; }

double largest_difference(const Doubles& first, const Doubles& second) {
  if (first.size() != second.size()) return INFINITY;
  double largest = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    if (std::isnan(first[i] - second[i])) return INFINITY;
    largest = std::max(largest, std::abs(first[i] - second[i]));
  }
  return largest;
}

Doubles reference_scores(const kernels::Rows& rows, size_t row, const Shape& shape, const Doubles& weights) {
  Doubles scores(shape.width, rows.offsets != nullptr && shape.width == 1 ? rows.offsets[row] : 0);
  for (const auto [index, value] : features_of(rows, row, shape)) {
    for (size_t k = 0; k < shape.width; ++k) scores[k] += value * weights[index + k];
  }
  return scores;
}

double reference_loss(const kernels::LossFunction& loss, const Doubles& scores, double label) {
  const double score = scores[0];
  const double error = score - label;
  const double margin = label == 1 ? score : -score;
  const double parameter = loss.parameter;
  switch (loss.kind) {
    case Loss::kSquared:
      return error * error / 2;
    case Loss::kLogistic:
      return std::log1p(std::exp(-margin));
    case Loss::kHinge:
      return rounded_corner(1 - margin, loss.rounding);
    case Loss::kHuber:
      return std::abs(error) <= parameter ? error * error / 2 : parameter * (std::abs(error) - parameter / 2);
    case Loss::kQuantile:
      return parameter * rounded_corner(-error, loss.rounding) + (1 - parameter) * rounded_corner(error, loss.rounding);
    case Loss::kPoisson:
      return std::exp(score) - label + (label > 0 ? label * (std::log(label) - score) : 0);
    case Loss::kSoftmax:
      break;
  }
  double sum = 0;
  for (size_t k = 0; k < loss.outputs; ++k) sum += std::exp(scores[k] - scores[static_cast<size_t>(label)]);
  return std::log(sum);
}

Doubles reference_slopes(const kernels::LossFunction& loss, Doubles scores, double label) {
  constexpr double kNudge = 1e-6;
  Doubles slopes(scores.size());
  for (size_t k = 0; k < loss.outputs; ++k) {
    const double score = scores[k];
    scores[k] = score + kNudge;
    const double above = reference_loss(loss, scores, label);
    scores[k] = score - kNudge;
    slopes[k] = (above - reference_loss(loss, scores, label)) / (2 * kNudge);
    scores[k] = score;
  }
  return slopes;
}

Totals reference_totals(const kernels::LossFunction& loss, const kernels::Rows& rows, const Shape& shape,
                        const Doubles& weights) {
  Totals totals{.gradient = Doubles(shape.size())};
  for (size_t r = 0; r < rows.count; ++r) {
    const Doubles scores = reference_scores(rows, r, shape, weights);
    const Doubles slopes = reference_slopes(loss, scores, rows.labels[r]);
    const double weight = rows.weight(r);
    totals.weight += weight;
    totals.loss += weight * reference_loss(loss, scores, rows.labels[r]);
    for (const auto [index, value] : features_of(rows, r, shape)) {
      for (size_t k = 0; k < loss.outputs; ++k) totals.gradient[index + k] += weight * slopes[k] * value;
    }
  }
  return totals;
}

double reference_objective(const kernels::LossFunction& loss, const kernels::Rows& rows, Penalty penalty,
                           const Weights& weights) {
  const Doubles w = to_doubles(weights);
  const Totals totals = reference_totals(loss, rows, weights.shape, w);
  double value = totals.loss / totals.weight;
  for (size_t i = 0; i < w.size(); ++i) {
    if (!is_intercept(weights.shape, i)) value += penalty.l1 * std::abs(w[i]) + penalty.l2 / 2 * w[i] * w[i];
  }
  return value;
}

double distance_from_optimality(const kernels::LossFunction& loss, const kernels::Rows& rows, Penalty penalty,
                                const Weights& weights) {
  const Doubles w = to_doubles(weights);
  const Totals totals = reference_totals(loss, rows, weights.shape, w);
  Doubles subgradient(w.size());
  for (size_t i = 0; i < w.size(); ++i) {
    const auto [l1, l2] = is_intercept(weights.shape, i) ? Penalty() : penalty;
    const double smooth = totals.gradient[i] / totals.weight + l2 * w[i];
    subgradient[i] = w[i] != 0 ? smooth + std::copysign(l1, w[i]) : std::max(std::abs(smooth) - l1, 0.0);
  }
  return largest_difference(subgradient, Doubles(w.size()));
}

}  // namespace schuss::test
