#include "report/study_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/text_plot.h"

namespace schuss {
namespace {

char letter_of(size_t contestant) { return static_cast<char>('a' + contestant); }

/// Far above the baseline, one point would flatten all others.
double ceiling_for(const Summary& input, double reached) {
  const double top = std::max(input.trace.baseline, reached);
  return top + 0.3 * std::abs(top);
}

}  // namespace

std::string curve_plot(const LearningCurve& curve) {
  PlotSeries train{.mark = 't'};
  PlotSeries validation{.mark = 'v'};
  for (const CurvePoint& point : curve.points) {
    train.x.push_back(static_cast<double>(point.rows));
    train.y.push_back(point.train_loss);
    validation.y.push_back(point.validation_loss);
  }
  validation.x = train.x;
  return text_plot({train, validation}, ceiling_for(curve.input, validation.y.back()), "rows");
}

std::string curve_table(const LearningCurve& curve) {
  std::string text = fmt::format("{:>13} {:>22} {:>27}\n", "rows", "training loss (t)", "validation loss (v)");
  for (const CurvePoint& point : curve.points) {
    text += fmt::format("{:>13} {:>12.5g} +- {:<8.2g} {:>13.5g} +- {:.2g}\n", with_commas(point.rows), point.train_loss,
                        point.train_error, point.validation_loss, point.validation_error);
  }
  return text;
}

std::string comparison_plot(const Comparison& comparison) {
  std::vector<PlotSeries> series;
  for (const Contestant& contestant : comparison.contestants) {
    PlotSeries line{.mark = letter_of(series.size())};
    for (const RacePoint& point : contestant.points) {
      line.x.push_back(point.passes);
      line.y.push_back(point.loss);
    }
    series.push_back(std::move(line));
  }
  return text_plot(series, ceiling_for(comparison.input, comparison.mark), "passes");
}

std::string comparison_table(const Comparison& comparison) {
  size_t width = 0;
  for (const Contestant& contestant : comparison.contestants) width = std::max(width, contestant.name.size());
  std::string text = fmt::format("   {:<{}} {:>12} {:>12}  to reach {:.5g}\n", "descent", width, "after 1 pass",
                                 "at the end", comparison.mark);
  const auto loss_text = [](double loss) { return std::isfinite(loss) ? fmt::format("{:.5g}", loss) : "-"; };
  for (size_t i = 0; i < comparison.contestants.size(); ++i) {
    const Contestant& contestant = comparison.contestants[i];
    const RacePoint last = contestant.points.empty() ? RacePoint{} : contestant.points.back();
    const std::optional<RacePoint>& at_mark = contestant.at_mark;
    const std::string reach = at_mark ? fmt::format("{:.3g} {}, {:.2g} s", at_mark->passes,
                                                    at_mark->passes == 1 ? "pass" : "passes", at_mark->seconds)
                              : contestant.diverged
                                  ? "never"
                                  : fmt::format("not in {}", counted(static_cast<uint64_t>(last.passes), "pass"));
    text += fmt::format("{}  {:<{}} {:>12} {:>12}  {}\n", letter_of(i), contestant.name, width,
                        loss_text(contestant.loss_after_one_pass),
                        contestant.diverged ? "diverged" : loss_text(last.loss), reach);
  }
  return text;
}

}  // namespace schuss
