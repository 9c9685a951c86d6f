#include "train/verdict_detail.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace schuss {
namespace {

using Points = std::vector<VerdictDetail::Point>;

/// What the model said of one row, and whether it came true.
struct Claim {
  double log_odds = 0;
  double weight = 0;
  bool is_true = false;
};

/// Of two classes, that the row is positive. Of more, that it is of the likeliest class. The surest come first.
std::vector<Claim> claims_of(const Predictions& predictions, const Target& target) {
  const size_t width = target.loss_function().width();
  std::vector<Claim> claims;
  for (size_t r = 0; r < predictions.labels.size(); ++r) {
    const float* scores = &predictions.scores[r * width];
    const size_t claimed = target.classes.size() == 2 ? 1 : target.best_class(scores);
    double others = 0;
    for (size_t k = 0; k < target.classes.size() && width > 1; ++k)
      others += k == claimed ? 0 : std::exp(double{scores[k]} - scores[claimed]);
    claims.push_back({width == 1 ? *scores * target.sharpness : -std::log(others), predictions.weights[r],
                      predictions.labels[r] == static_cast<float>(claimed)});
  }
  std::ranges::sort(claims, std::greater(), &Claim::log_odds);
  return claims;
}

Points roc_of(const std::vector<Claim>& claims) {
  constexpr double kSpacing = 0.005;
  double positives = 0;
  double negatives = 0;
  for (const Claim& claim : claims) (claim.is_true ? positives : negatives) += claim.weight;
  if (!(positives > 0 && negatives > 0)) return {};
  Points points(1);
  VerdictDetail::Point now;
  for (size_t i = 0; i < claims.size(); ++i) {
    claims[i].is_true ? now.y += claims[i].weight / positives : now.x += claims[i].weight / negatives;
    const bool is_last = i + 1 == claims.size();
    const bool is_tied = !is_last && claims[i + 1].log_odds == claims[i].log_odds;
    if (is_last || (!is_tied && now.x + now.y >= points.back().x + points.back().y + kSpacing)) points.push_back(now);
  }
  return points;
}

/// In bins of equal numbers of rows.
Points calibration_of(const std::vector<Claim>& claims) {
  const size_t bins = std::clamp<size_t>(claims.size() / 100, 3, 20);
  Points points;
  for (size_t bin = bins; bin-- > 0;) {
    VerdictDetail::Point sums;
    double weight = 0;
    for (size_t i = bin * claims.size() / bins; i < (bin + 1) * claims.size() / bins; ++i) {
      sums.x += claims[i].weight / (1 + std::exp(-claims[i].log_odds));
      sums.y += claims[i].is_true ? claims[i].weight : 0;
      weight += claims[i].weight;
    }
    if (weight > 0) points.push_back({sums.x / weight, sums.y / weight});
  }
  return points;
}

/// Counts rows, whatever their weights.
void add_confusion(const Predictions& predictions, const Target& target, VerdictDetail& detail) {
  constexpr size_t kMostShown = 12;
  std::vector<size_t> shown(target.classes.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(), [&](size_t k) { return target.baseline[k]; });
  shown.resize(std::min(shown.size(), kMostShown));
  std::ranges::sort(shown);
  std::vector<size_t> place(target.classes.size(), shown.size());
  for (size_t i = 0; i < shown.size(); ++i) {
    place[shown[i]] = i;
    detail.confusion_classes.push_back(target.classes.names()[shown[i]]);
  }
  const size_t size = std::min(shown.size() + 1, target.classes.size());
  detail.confusion.assign(size, std::vector<double>(size));
  const size_t width = target.loss_function().width();
  for (size_t r = 0; r < predictions.labels.size(); ++r) {
    const size_t actual = place[static_cast<size_t>(predictions.labels[r])];
    ++detail.confusion[actual][place[target.best_class(&predictions.scores[r * width])]];
  }
}

Points residuals_of(const Predictions& predictions, const ModelData& model) {
  constexpr size_t kMostShown = 1500;
  const Target& target = model.target;
  const double shift = target.loss == Loss::kPoisson ? 0 : model.schema.label().origin + target.centre;
  const size_t shown = std::min(predictions.labels.size(), kMostShown);
  Points points;
  for (size_t i = 0; i < shown; ++i) {
    const size_t r = i * predictions.labels.size() / shown;
    const double predicted = target.mean_of(predictions.scores[r]);
    points.push_back({predicted * target.scale + shift, (predictions.labels[r] - predicted) * target.scale});
  }
  return points;
}

}  // namespace

VerdictDetail detail_of(const Predictions& predictions, const ModelData& model) {
  if (!model.target.has_classes()) return {.residuals = residuals_of(predictions, model)};
  const std::vector<Claim> claims = claims_of(predictions, model.target);
  VerdictDetail detail{.calibration = calibration_of(claims)};
  if (model.target.classes.size() == 2) detail.roc = roc_of(claims);
  add_confusion(predictions, model.target, detail);
  return detail;
}

}  // namespace schuss
