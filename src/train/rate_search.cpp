#include "train/rate_search.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/pipeline.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

/// Rung 0 is 1, rung 1 is 3, rung 2 is 10, and so on in both directions.
double rate_on(int rung) {
  const int decade = rung >= 0 ? rung / 2 : (rung - 1) / 2;
  const double digit = rung % 2 == 0 ? 1 : 3;
  return decade >= 0 ? digit * std::pow(10, decade) : digit / std::pow(10, -decade);
}

/// The mean of |x|^2.
double row_squares(const Batch& sample) {
  const double sparse = sample.values.empty() ? static_cast<double>(sample.rows().all_slots().size())
                                              : kernels::dot(sample.values, sample.values);
  return (kernels::dot(sample.dense, sample.dense) + sparse) / static_cast<double>(sample.count);
}

/// With few rows of each class, a trial shows the noise of the first steps and none of their gain.
bool is_too_short_a_trial(const DescentSettings& settings, const Batch& sample) {
  constexpr size_t kManyClasses = 32;
  constexpr size_t kRowsOfAClass = 50;
  const size_t classes = settings.loss.outputs;
  return classes >= kManyClasses && sample.count < kRowsOfAClass * classes && settings.batch_size < sample.count;
}

int first_rung(const kernels::UpdateRule& rule, const Batch& sample) {
  if (rule.is_adaptive()) return -2;
  if (rule.kind == Update::kAdam) return -5;
  // A plain step is stable for a rate below 2 / |x|^2.
  const double stiffness = row_squares(sample) + rule.l2;
  const double rate = (rule.kind == Update::kMomentum ? 0.01 : 0.1) / stiffness;
  return std::isfinite(stiffness) ? static_cast<int>(std::floor(2 * std::log10(rate))) : -60;
}

/// The mean cost before each update, over the second half of the trial.
double trial_cost(const DescentSettings& settings, const Weights& start, size_t slots, const kernels::Rows& rows) {
  if (settings.rule.kind == Update::kPlain && settings.rule.rate * settings.rule.l2 >= 1) return INFINITY;
  constexpr size_t kFewestSteps = 24;
  const size_t passes = (kFewestSteps * settings.batch_size + rows.count - 1) / rows.count;
  Descent descent(settings, start);
  descent.extend(slots);
  Buffer<float> scores(rows.count * start.shape.score_width());
  Buffer<float> costs(rows.count);
  double total = 0;
  for (size_t pass = 0; pass < passes; ++pass) {
    descent.learn(rows, scores.data());
    const size_t first = passes == 1 ? rows.count / 2 : 0;
    if (2 * pass + 1 < passes) continue;
    total += kernels::costs(settings.loss, rows.slice(first, rows.count - first),
                            &scores[first * start.shape.score_width()], costs.data());
  }
  return std::isfinite(total) ? total : INFINITY;
}

}  // namespace

double search_rate(DescentSettings settings, const Weights& start, size_t slots, const Batch& sample, double highest,
                   ThreadPool& pool) {
  // A short trial favours rates that a network later suffers from, and Adam's steps have a known size anyway.
  if (start.shape.kind == ModelKind::kMlp && settings.rule.kind == Update::kAdam && std::isfinite(highest))
    return start.shape.columns > 200 || settings.batch_size < 8 ? 0.001 : 0.003;
  if (!start.shape.is_linear() && settings.rule.is_adaptive()) highest = std::min(highest, 0.3);
  if (settings.rule.is_adaptive() && std::isfinite(highest) && is_too_short_a_trial(settings, sample)) {
    // An adaptive rate is the size of the weights that it can reach, and a class must stand out by several nats.
    const double rate = 3 / std::sqrt(row_squares(sample));
    return std::min(highest, rate_on(static_cast<int>(std::lround(2 * std::log10(rate)))));
  }

  settings.threads = 1;
  settings.averages = false;
  settings.batch_size = std::min<uint64_t>(settings.batch_size, sample.count);
  settings.epoch_rows = sample.count;
  std::map<int, double> costs;
  const auto try_rungs = [&](std::vector<int> rungs) {
    std::vector<double> results(rungs.size());
    const auto run_trial = [&](size_t i) {
      DescentSettings trial = settings;
      trial.rule.rate = rate_on(rungs[i]);
      results[i] = trial_cost(trial, start, slots, sample.rows());
    };
    parallel_for(pool, rungs.size(), run_trial);
    for (size_t i = 0; i < rungs.size(); ++i) costs[rungs[i]] = results[i];
  };

  const int first = first_rung(settings.rule, sample);
  if (std::ranges::min(sample.labels) == std::ranges::max(sample.labels)) return rate_on(first);  // nothing to learn
  try_rungs({first, first + 1});
  // Walk from the better of the two away from the other, for as long as that pays.
  const int direction = costs[first + 1] < costs[first] ? 1 : -1;
  int best = direction > 0 ? first + 1 : first;
  for (int steps = 0; steps < 20; ++steps) {
    const int next = best + direction;
    if (rate_on(next) > highest) break;
    if (!costs.contains(next)) try_rungs({next, next + direction});
    if (!(costs[next] < costs[best] * 0.998) && std::isfinite(costs[best])) break;
    best = next;
  }
  return rate_on(best);
}

void check_rate(const kernels::UpdateRule& rule) {
  if (rule.kind == Update::kPlain && rule.rate * rule.l2 >= 1) {
    fail<UsageError>("--rate {:g} times --l2 {:g} must be below 1, or each step flips the weights. Lower one of them",
                     rule.rate, rule.l2);
  }
}

}  // namespace schuss
