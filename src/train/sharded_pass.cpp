#include "train/sharded_pass.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "train/stepper.h"

namespace schuss {
namespace {

uint64_t usual_merges(const Problem& problem, const DescentSettings& settings, bool is_finished, uint64_t passes) {
  const uint64_t shards = problem.shard_rows().size();
  // The descent lags by about one merge for each shard beyond the second, which L-BFGS makes up for.
  // Otherwise that lag should be a sixth of the run at most.
  const uint64_t needed = is_finished || shards <= 2 ? 1 : (6 * (shards - 2) + passes - 1) / passes;
  // These cost a twentieth of a pass, or a few milliseconds. Work is counted in the words of records.
  const Shape shape = problem.shape();
  const uint64_t pass_work = problem.bytes() / sizeof(uint32_t) / shards * std::max<uint64_t>(1, shape.width / 4);
  const uint64_t cheap = std::max<uint64_t>(pass_work / 20, 2'000'000) / (10'000 + 3 * shape.size());

  constexpr uint64_t kMostUsualMerges = 512;
  // With fewer than four steps between merges, their momentum swings on the noise.
  const uint64_t most = problem.rows() / shards / (4 * settings.batch_size);
  return std::clamp<uint64_t>(std::max(needed, problem.engine()->remembers() ? cheap : 0), 1,
                              std::clamp<uint64_t>(most, 1, kMostUsualMerges));
}

}  // namespace

ShardedPasses::ShardedPasses(Session& session, const Problem& problem, const DescentSettings& settings,
                             bool is_finished)
    : session_(session),
      problem_(problem),
      merges_(session.options().merges.value_or(
          usual_merges(problem, settings, is_finished, session.options().passes.value_or(1)))),
      sharded_(*problem.engine(), session.pool()) {}

void ShardedPasses::learn(uint64_t pass, uint64_t merge, RankRange range, Descent& descent, CostMonitor& monitor) {
  // Steps shrink with the root of the rows seen, so in the first pass the intervals grow like that.
  const auto share_at = [&](uint64_t index) {
    const double share = static_cast<double>(index) / static_cast<double>(merges_);
    return pass == 0 ? share * share : share;
  };
  Stretch stretch{.range = {range}, .from = share_at(merge), .to = share_at(merge + 1)};
  if (!session_.options().no_shuffle) stretch.shuffle = pass;
  constexpr double kMostSteps = 2048;
  const double rows = (stretch.to - stretch.from) * static_cast<double>(problem_.rows());
  const double points = rows / static_cast<double>(monitor.rows_between_points());
  stretch.steps = static_cast<uint64_t>(std::ceil(std::min(points, kMostSteps * (stretch.to - stretch.from))));

  const double start = session_.seconds();
  for (const CostSum& step : sharded_.learn(problem_.featuriser(), session_.seed(), stretch, descent)) {
    if (!std::isfinite(step.cost)) fail<Divergence>("the cost overflowed after {}", counted(monitor.rows(), "row"));
    monitor.add_sum(step.rows, step.cost, step.weight, problem_.target().cost_unit(), start);
  }
}

}  // namespace schuss
