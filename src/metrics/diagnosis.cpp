#include "metrics/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/text.h"
#include "metrics/step_series.h"

namespace schuss {
namespace {

constexpr double kSure = 3;  // standard errors
constexpr double kWorthwhile = 0.005;

std::string percent(double share) {
  return share >= 0.1 ? fmt::format("{:.0f}%", 100 * share) : fmt::format("{:.2g}%", 100 * share);
}

/// The next of 1, 2, 5, 10, 20, ...
uint64_t round_up_nicely(double value) {
  const double decade = std::pow(10, std::floor(std::log10(value)));
  const double digit = value / decade;
  return static_cast<uint64_t>(decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10));
}

class Diagnoser {
 public:
  explicit Diagnoser(const Summary& summary) : summary_(summary), trace_(summary.trace), symptoms_(summary.symptoms) {}

  Diagnosis diagnose() const {
    if (symptoms_.diverged) return {Convergence::kRising, "The cost grew without bound.", "Lower --rate."};
    if (!trace_.batches.empty()) return setting("method") == "batch" ? of_batch_descent() : of_lbfgs();
    if (trace_.steps.empty()) return {Convergence::kNoisy, "No row was learned from.", ""};
    return of_steps();
  }

 private:
  std::string setting(std::string_view name) const {
    const auto found = std::ranges::find(summary_.model.settings, name, &Setting::name);
    return found == summary_.model.settings.end() ? "" : found->value;
  }

  /// What a change in this cost is measured against. Close to a perfect fit, relative changes mean nothing.
  double scale_of(double cost) const { return std::max({std::abs(cost), 1e-3 * std::abs(trace_.baseline), 1e-300}); }

  static Diagnosis flat() {
    return {Convergence::kFlat, "The cost stays at that of a constant prediction: the features carry no signal.",
            "Check the label, and find features that bear on it."};
  }

  Diagnosis improving(std::string finding) const {
    const bool is_stream = std::ranges::count(summary_.model.settings, "stream", &Setting::name) > 0;
    return {Convergence::kImproving, std::move(finding),
            is_stream ? "More rows would help, and so would several passes over a file." : "Make more --passes."};
  }

  std::optional<Diagnosis> if_too_slow() const {
    if (symptoms_.headroom < 2 * kWorthwhile) return std::nullopt;
    return Diagnosis{Convergence::kImproving,
                     fmt::format("The weights are still growing: larger ones would lower the cost by {}.",
                                 percent(symptoms_.headroom)),
                     "Raise --rate, or make more --passes."};
  }

  Diagnosis converged(std::string finding) const {
    Diagnosis diagnosis{Convergence::kConverged, std::move(finding), ""};
    if (symptoms_.stopped_itself || trace_.validation.size() < 2) return diagnosis;
    const TracePoint& best = *std::ranges::min_element(trace_.validation, {}, &TracePoint::cost);
    if (trace_.validation.back().cost - best.cost > 2 * kWorthwhile * scale_of(best.cost)) {
      diagnosis.advice = fmt::format("The validation loss was lowest after pass {:.0f}. Stop there, or raise --l2.",
                                     std::ceil(best.passes));
    }
    return diagnosis;
  }

  /// The fall of a batch method that is still to come, if its stretches keep shrinking by the same ratio.
  double fall_to_come() const {
    const std::vector<TracePoint>& points = trace_.batches;
    if (points.size() < 3) return INFINITY;
    const size_t last = points.size() - 1;
    const size_t stretch = std::max<size_t>(1, last / 4);
    const double earlier = points[last - 2 * stretch].cost - points[last - stretch].cost;
    const double later = points[last - stretch].cost - points[last].cost;
    if (later <= 1e-6 * scale_of(points[last].cost)) return 0;
    return later < earlier ? later * later / (earlier - later) : INFINITY;
  }

  Diagnosis of_unfinished_batches() const {
    const std::vector<TracePoint>& points = trace_.batches;
    if (points.size() < 2) return improving("One pass of a batch method has only just begun to descend.");
    if (fall_to_come() <= kWorthwhile / 2 * scale_of(points.back().cost))
      return beats_baseline(summary_.verdict) ? converged("The cost over all rows has levelled off.") : flat();
    const TracePoint& middle = points[(points.size() - 1) / 2];
    return improving(fmt::format("The cost fell by {} over the second half of the passes, and has not levelled off.",
                                 percent((middle.cost - points.back().cost) / scale_of(middle.cost))));
  }

  Diagnosis of_lbfgs() const {
    if (!symptoms_.stopped_itself) return of_unfinished_batches();
    if (!beats_baseline(summary_.verdict)) return flat();
    return converged(fmt::format("L-BFGS reached the minimum in {}{}.", counted(batch_passes(), "pass"),
                                 trace_.steps.empty() ? "" : ", after one of stochastic descent"));
  }

  uint64_t batch_passes() const { return summary_.passes - (trace_.steps.empty() ? 0 : 1); }

  Diagnosis of_batch_descent() const {
    const std::vector<TracePoint>& points = trace_.batches;
    const double last = points.back().cost;
    const double lowest = std::ranges::min(points, {}, &TracePoint::cost).cost;
    if (last - points.front().cost > kWorthwhile * scale_of(points.front().cost)) {
      return {Convergence::kRising, fmt::format("The cost rose from {:.4g} to {:.4g}.", points.front().cost, last),
              "Lower --rate."};
    }
    // With a rate that suits it, batch descent falls at every pass, or overshoots by less and less.
    double rebound = 0;
    for (size_t i = std::max<size_t>(1, points.size() * 3 / 4); i < points.size(); ++i)
      rebound = std::max(rebound, points[i].cost - points[i - 1].cost);
    rebound = std::max(rebound, last - lowest);
    if (rebound > kWorthwhile * scale_of(lowest)) {
      return {Convergence::kWandering,
              fmt::format("The steps overshoot the minimum, and the cost rebounds by up to {}.",
                          percent(rebound / scale_of(lowest))),
              "Let the rate fall with --decay, or lower --rate."};
    }
    if (const auto slow = if_too_slow()) return *slow;
    if (!symptoms_.stopped_itself) return of_unfinished_batches();
    return beats_baseline(summary_.verdict) ? converged("The validation loss has stopped falling.") : flat();
  }

  std::optional<Diagnosis> if_rising(const StepSeries& series, Estimate end) const {
    const bool is_agitated = symptoms_.wander > 0.05 * scale_of(end.value);
    const Estimate lowest = series.lowest_eighth();
    if (end.exceeds(lowest, kSure + 1) && end.value - lowest.value > 0.1 * scale_of(lowest.value)) {
      return Diagnosis{Convergence::kRising,
                       fmt::format("The cost rose from {:.4g} to {:.4g}.", lowest.value, end.value),
                       is_agitated ? "Lower --rate." : "Lower --rate, unless the rows themselves change over time."};
    }
    const bool falls = series.quarter(2).exceeds(end, kSure);
    if (is_agitated && !falls && end.exceeds({trace_.baseline + 0.25 * std::abs(trace_.baseline), 0}, 1)) {
      return Diagnosis{
          Convergence::kRising,
          fmt::format("The cost rose to {:.4g}, where a constant prediction has {:.4g}.", end.value, trace_.baseline),
          "Lower --rate."};
    }
    return std::nullopt;
  }

  std::optional<Diagnosis> if_noisy(const StepSeries& series, Estimate end) const {
    constexpr double kHidesTrend = 0.1;
    const double height = scale_of(std::max(std::abs(trace_.baseline), end.value));
    if (series.size() < 4 || end.error > kHidesTrend * height) {
      return Diagnosis{Convergence::kNoisy,
                       fmt::format("{} too few to show a trend in a cost that varies this much.",
                                   counted(series.rows(), "row") + (series.rows() == 1 ? " is" : " are")),
                       "Give more rows or make more --passes, and set --window to about a tenth of them."};
    }
    const double jitter = series.error_of_mean(static_cast<double>(trace_.window)) / height;
    if (jitter <= kHidesTrend) return std::nullopt;
    // The noise of a mean falls with the root of its rows.
    const double wanted = static_cast<double>(trace_.window) * std::pow(jitter / (kHidesTrend / 4), 2);
    const uint64_t window = round_up_nicely(std::clamp(static_cast<double>(series.rows()) / 10, 1.0, wanted));
    return Diagnosis{Convergence::kNoisy,
                     fmt::format("Averaged over {}, the cost jumps by {} from point to point, which hides its trend.",
                                 counted(trace_.window, "row"), percent(jitter)),
                     fmt::format("Widen the window: --window {}.", std::max(window, 2 * trace_.window))};
  }

  bool is_flat(Estimate end) const {
    if (beats_baseline(summary_.verdict)) {
      // Many weights can memorise the rows that they were judged on, but a single pass scores each row unseen.
      const Metric& loss = summary_.verdict.metrics.front();
      return summary_.passes == 1 && summary_.verdict_rows == "training rows" && loss.value < 0.95 * loss.baseline &&
             end.value - symptoms_.wander >= trace_.baseline;
    }
    return end.value - symptoms_.wander > 0.9 * trace_.baseline || symptoms_.wander < 0.02 * scale_of(end.value);
  }

  Diagnosis of_steps() const {
    const StepSeries series(trace_.steps, summary_.passes > 1 ? summary_.rows : 0);
    const Estimate end = series.quarter(3);
    const Estimate before = series.quarter(2);
    if (const auto rising = if_rising(series, end)) return *rising;
    if (const auto noisy = if_noisy(series, end); noisy && !symptoms_.stopped_itself) return *noisy;
    const double fall = (before.value - end.value) / scale_of(before.value);
    // Once validation has stopped a run, a falling training cost only means overfitting.
    const bool falls = !symptoms_.stopped_itself && fall > kWorthwhile && before.exceeds(end, kSure);
    if (const auto slow = if_too_slow()) return *slow;
    if (is_flat(end) && !(falls && before.value > 1.1 * trace_.baseline)) return flat();
    if (falls) return improving(fmt::format("The cost fell by {} over the last quarter of the run.", percent(fall)));

    const double wander = std::min(1.0, symptoms_.wander / scale_of(end.value));
    if (wander > (symptoms_.averaged ? 0.1 : 0.02)) {
      // A decay of T updates leaves a tenth of the rate after 9 T.
      const double updates = static_cast<double>(series.rows()) / to_number(setting("batch-size")).value_or(1);
      return {Convergence::kWandering,
              fmt::format("The cost has levelled off, but about {} of it comes from the noise of the steps.{}",
                          percent(wander), symptoms_.averaged ? " The model's averaging takes out most of that." : ""),
              fmt::format("Let the rate fall with --decay {}, or lower --rate.",
                          round_up_nicely(std::max(1.0, updates / 100)))};
    }
    return converged(symptoms_.stopped_itself
                         ? "The validation loss has stopped falling."
                         : fmt::format("The cost has levelled off at {:.4g}, against {:.4g} for a constant prediction.",
                                       end.value, trace_.baseline));
  }

  const Summary& summary_;
  const Trace& trace_;
  const Symptoms& symptoms_;
};

}  // namespace

std::string_view name_of(Convergence state) {
  constexpr std::array<std::string_view, 6> kNames = {
      "converged", "still improving", "too noisy to tell", "wandering round the minimum", "flat", "rising"};
  return kNames.at(static_cast<size_t>(state));
}

bool beats_baseline(const Evaluation& evaluation) {
  // Luck alone gives a small sample a gain of a few times 1 / rows.
  const Metric& loss = evaluation.metrics.front();
  const double luck = std::min(0.1, 0.003 + 3 / static_cast<double>(evaluation.rows));
  return loss.value < loss.baseline * (1 - luck);
}

Diagnosis diagnose(const Summary& summary) { return Diagnoser(summary).diagnose(); }

}  // namespace schuss
