#include "train/stepper.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

bool is_network(const Options& options) { return model_kind(options) == ModelKind::kMlp; }

uint64_t rows_in_step(const Options& options, uint64_t pass_rows) {
  if (method_of(options) != Method::kMinibatch) return 1;
  // A network that is left to itself gets some dozens of steps from each pass, and follows a stream closely.
  return options.batch_size.value_or(options.method  ? 100
                                     : pass_rows > 0 ? std::clamp<uint64_t>(pass_rows / 32, 8, 100)
                                                     : 32);
}

}  // namespace

Method method_of(const Options& options) {
  const bool prefers_batches = options.batch_size || (is_network(options) && options.update != Update::kPlain);
  return options.method.value_or(prefers_batches ? Method::kMinibatch : Method::kSgd);
}

DescentSettings descent_settings(const Options& options, const Target& target, const Vocabulary& vocabulary,
                                 Penalty penalty, uint64_t pass_rows) {
  const bool is_batch = method_of(options) == Method::kBatch;
  DescentSettings settings{.loss = target.loss_function(),
                           .batch_size = is_batch ? pass_rows : rows_in_step(options, pass_rows),
                           .seed = options.seed.value_or(0)};
  // On mean gradients, this prior gives a batch the same step as its rows would make one by one.
  const auto step_rows =
      static_cast<float>(pass_rows > 0 ? std::min(settings.batch_size, pass_rows) : settings.batch_size);
  settings.rule = {.kind = options.update.value_or(is_network(options) ? Update::kAdam : Update::kAdaptive),
                   .rate = options.rate.value_or(0),
                   .decay = options.decay.value_or(0),
                   .l1 = penalty.l1,
                   .l2 = penalty.l2,
                   .prior = 1 / (step_rows * step_rows)};
  // An average has no zeros, and zeros are the point of L1.
  settings.averages = !options.no_average && !is_batch && settings.rule.kind != Update::kPlain && penalty.l1 == 0;

  settings.epoch_rows = std::max<uint64_t>(16, pass_rows > 0 ? std::min(vocabulary.own_slots() / 4, pass_rows / 8) : 0);

  if (!is_network(options)) return settings;
  settings.epoch_rows = std::max(settings.epoch_rows, 4 * settings.batch_size);
  settings.threads = options.threads.value_or(usable_cores());
  return settings;
}

void describe_descent(const DescentSettings& settings, Options& options) {
  options.method = method_of(options);
  options.update = settings.rule.kind;
  options.rate = settings.rule.rate;
  if (options.method == Method::kMinibatch) options.batch_size = settings.batch_size;
}

CostMonitor monitor_for(const Options& options, uint64_t pass_rows) {
  const uint64_t step = rows_in_step(options, pass_rows);
  return {options.window.value_or(step > 1 ? 30 * step : 1000), step, pass_rows};
}

Weights starting_weights(Shape shape, const Target& target, const Options& options) {
  shape.slots = 0;
  shape.check_size();
  Weights weights(shape);
  if (options.update != Update::kPlain && target.loss != Loss::kHinge) weights.set_intercepts(target.baseline_scores());
  randomise_dense(shape, options.seed.value_or(0), weights.values.data(), set_plainly);
  return weights;
}

void record_costs(std::span<const float> costs, const float* weights, double unit, double seconds,
                  CostMonitor& monitor) {
  const bool is_finite = std::isfinite(kernels::sum(costs));
  if (!is_finite) costs = {costs.begin(), std::ranges::find_if(costs, [](float cost) { return !(cost < 1e30F); })};
  monitor.add_rows(costs, weights, unit, seconds);
  if (!is_finite) fail<Divergence>("the cost overflowed after {}", counted(monitor.rows(), "row"));
}

void Stepper::learn(const kernels::Rows& rows, double unit, double seconds, Descent& descent, CostMonitor& monitor) {
  const size_t width = descent.shape().score_width();
  // A network is fastest on whole batches, which its tiles then must not cut.
  const size_t tile =
      descent.shape().kind == ModelKind::kMlp ? std::max<size_t>(1, rows.count) : std::max<size_t>(64, 2048 / width);
  scratch(scores_, tile * width);
  scratch(costs_, rows.count);
  for (size_t first = 0; first < rows.count; first += tile) {
    const kernels::Rows part = rows.slice(first, std::min(tile, rows.count - first));
    descent.learn(part, scores_.data());
    kernels::costs(descent.settings().loss, part, scores_.data(), costs_.data() + first);
    record_costs({costs_.data() + first, part.count}, part.weights, unit, seconds, monitor);
  }
}

}  // namespace schuss
