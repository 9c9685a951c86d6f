#include "tune/contest.h"

#include <algorithm>

#include "base/fail.h"
#include "base/memory_limit.h"
#include "base/pipeline.h"

namespace schuss {

size_t Contest::threads() const {
  return std::max<size_t>(1, session_.pool().size() / std::max<size_t>(1, open_lines_));
}

/// A trial must leave time for its own last run, or for that of the best so far.
double Contest::deadline_from(double start) const {
  const SharedTrial best = standings_.best();
  const double for_best = best ? best->line.seconds * terms_.reserve : 0;
  return std::min(start + (terms_.end - start) / (1 + terms_.reserve), terms_.end - for_best);
}

Allowance Contest::allowance(bool is_timed) const {
  return {threads(), terms_.stop, [this, is_timed, start = session_.seconds()] {
            return is_timed ? deadline_from(start) - session_.seconds() : INFINITY;
          }};
}

bool Contest::fits_memory(const Options& options) const {
  constexpr size_t kCopies = 20;  // optimiser state, averages and the best pass, in each of two trials
  const Shape linear = arena_.problem().shape();
  const Shape shape = shape_for(options, linear.columns * (options.knots.value_or(0) + 2),
                                arena_.problem().target().loss_function().outputs, arena_.slots_for(options));
  const uint64_t budget = std::min<uint64_t>(session_.options().memory.value_or(memory_limit() / 2), uint64_t{4} << 30);
  return shape.is_linear() || shape.size() * sizeof(float) * kCopies <= budget;
}

SharedTrial Contest::run_default(const Options& options) {
  Trial trial = arena_.run(options, allowance(false), nullptr);
  if (!trial.finished()) fail("the default run failed: {}. Try it with schuss train", trial.line.reason);
  SharedTrial shared = standings_.add(std::move(trial), session_.seconds());
  standings_.set_default(shared);
  return shared;
}

SharedTrial Contest::run(const Options& options, double expected, const Trial* rival) {
  if (expected >= seconds_for_trial() || !fits_memory(options)) return nullptr;
  Trial trial = arena_.run(options, allowance(true), rival);
  return standings_.add(std::move(trial), session_.seconds());
}

bool Contest::suits_lanes(const Options& options) const {
  return model_kind(options) == ModelKind::kLinear && arena_.problem().target().loss_function().outputs == 1 &&
         !options.l1;
}

void Contest::run_side_by_side(const Options& options, std::span<const LaneSetting> lanes, bool is_due) {
  for (size_t first = 0; first < lanes.size(); first += kernels::kLanes) {
    const bool is_timed = !is_due || first > 0;
    if (!is_due && seconds_for_trial() <= 0) return;
    const std::span<const LaneSetting> group = lanes.subspan(first, std::min(kernels::kLanes, lanes.size() - first));
    for (Trial& trial : arena_.run_side_by_side(options, group, allowance(is_timed)))
      standings_.add(std::move(trial), session_.seconds());
  }
}

void Contest::run_together(const std::vector<std::function<void()>>& lines) {
  open_lines_ = lines.size();
  parallel_for(session_.pool(), lines.size(), [&](size_t i) {
    lines[i]();
    --open_lines_;
  });
}

}  // namespace schuss
