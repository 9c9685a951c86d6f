#include "study/curve_verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace schuss {
namespace {

constexpr double kNear = 0.01;

/// What endless rows would take off the validation loss.
double gain_to_come(const std::vector<CurvePoint>& points, double last_gain) {
  const CurvePoint& last = points.back();
  const CurvePoint& before = points[points.size() - 2];
  // The excess loss of a few weights falls as 1 / rows, and that of many rare ones more slowly. Either way each gain
  // is a fixed share of the one before.
  const double fastest = static_cast<double>(before.rows) / static_cast<double>(last.rows);
  const double earlier_gain =
      points.size() > 2 ? points[points.size() - 3].validation_loss - before.validation_loss : 0;
  const double ratio = earlier_gain > 0 ? std::clamp(last_gain / earlier_gain, fastest, 0.8) : fastest;
  const auto sum_for = [&](double share) { return last_gain * share / (1 - share); };
  // Both losses tend to the same limit, from about the same distance on each side.
  return std::max(sum_for(fastest), std::min(sum_for(ratio), (last.validation_loss - last.train_loss) / 2));
}

}  // namespace

void add_verdict(Estimate last_gain, LearningCurve& curve) {
  const std::vector<CurvePoint>& points = curve.points;
  const CurvePoint& last = points.back();
  const CurvePoint& before = points[points.size() - 2];
  // Close to a perfect fit, relative changes mean nothing.
  const double scale = std::max({std::abs(last.validation_loss), 1e-3 * std::abs(curve.input.trace.baseline), 1e-300});
  const double gap = last.validation_loss - last.train_loss;
  const bool falls = last_gain.exceeds({}, 2) && gain_to_come(points, last_gain.value) > kNear * scale;
  const bool overfits = gap - 2 * last.validation_error > 10 * kNear * scale && last_gain.value > kNear / 4 * scale;
  curve.more_data_helps = falls || overfits;

  size_t fewest = points.size() - 1;
  while (fewest > 0 && points[fewest - 1].validation_loss <= last.validation_loss + kNear * scale) --fewest;
  curve.fewest_rows = points[fewest].rows;
  curve.enough = fewest + 1 == points.size() ? fmt::format("No smaller sample comes within 1% of the loss on all {}.",
                                                           counted(last.rows, "row"))
                                             : fmt::format("{} come within 1% of the loss on all {}.",
                                                           counted(curve.fewest_rows, "row"), with_commas(last.rows));

  const std::string step = fmt::format("From {} to {} rows the validation loss {} by {:.2f}%", with_commas(before.rows),
                                       with_commas(last.rows), last_gain.value >= 0 ? "fell" : "rose",
                                       100 * std::abs(last_gain.value) / scale);
  if (curve.more_data_helps) {
    curve.finding = fmt::format("Variance: more rows would help. {}, and the training loss is {:.1f}% {} it.", step,
                                100 * std::abs(gap) / scale, gap >= 0 ? "below" : "above");
    curve.advice = "Get more rows. Failing that, leave out weak features.";
  } else {
    curve.finding = fmt::format("Bias: more rows would not help. {}{}.", step,
                                last_gain.value > kNear * scale ? ", which is within the noise of so few rows" : "");
    curve.advice = "To do better, add features or make the model richer.";
  }
}

}  // namespace schuss
