#include "engine/sharded_objective.h"

#include <span>

#include "kernels/vectors.h"

namespace schuss {
namespace {

void for_each_slice(ThreadPool& pool, size_t size, const std::function<void(size_t first, size_t count)>& visit) {
  constexpr size_t kSlice = size_t{1} << 17;
  parallel_for(pool, (size + kSlice - 1) / kSlice,
               [&](size_t i) { visit(i * kSlice, std::min(kSlice, size - i * kSlice)); });
}

void multiply(std::span<float> values, double factor) {
  for (float& value : values) value = static_cast<float>(value * factor);
}

class GradientJob {
 public:
  GradientJob(Site& site, GradientRound::Setup setup)
      : site_(site), setup_(std::move(setup)), datasets_(site.shards.size()), objectives_(site.shards.size()) {}

  /// Otherwise some threads would wait, so all of them take the shards one by one.
  bool has_a_shard_for_each_thread() const {
    return site_.shards.size() % site_.pool.size() == 0 || site_.shards.size() >= 4 * site_.pool.size();
  }

  GradientRound::Sum sum(size_t shard, const Weights& weights) {
    const RowStore& store = site_.shards[shard];
    ThreadPool& pool = has_a_shard_for_each_thread() ? alone_ : site_.pool;
    std::optional<Dataset>& dataset = datasets_[shard];
    if (!dataset) dataset.emplace(store, setup_.seed, setup_.range.value, setup_.features.featuriser(), pool);
    std::unique_ptr<Objective>& objective = objectives_[shard];
    if (!objective) objective = site_.make_objective(*dataset, store.rows(), setup_.loss.value, pool);

    GradientRound::Sum sum{.gradient = Weights(weights.shape)};
    const double mean = objective->evaluate(weights, sum.gradient);
    sum.weight = objective->row_weight();
    sum.cost = mean * sum.weight;
    multiply(sum.gradient.values, sum.weight);

    // Each objective has several vectors of the model's size.
    constexpr size_t kMostKeptWeights = size_t{1} << 24;
    if (shard >= site_.pool.size() && shard * weights.values.size() > kMostKeptWeights) objective.reset();
    return sum;
  }

 private:
  Site& site_;
  GradientRound::Setup setup_;
  ThreadPool alone_{1};
  std::vector<std::optional<Dataset>> datasets_;
  std::vector<std::unique_ptr<Objective>> objectives_;
};

}  // namespace

void GradientRound::Sum::add(Sum& later, ThreadPool& pool) {
  expect_well_formed(gradient.shape == later.gradient.shape);
  cost += later.cost;
  weight += later.weight;
  for_each_slice(pool, gradient.values.size(), [&](size_t first, size_t count) {
    kernels::add_scaled(1, {&later.gradient.values[first], count}, {&gradient.values[first], count});
  });
}

void GradientRound::map(Site& site, const Emit<Sum>& emit) const {
  if (setup) site.job = std::make_shared<GradientJob>(site, *setup);
  GradientJob& job = *std::any_cast<std::shared_ptr<GradientJob>>(site.job);
  if (job.has_a_shard_for_each_thread()) {
    site.map_side_by_side(emit, {[&](size_t shard, size_t /*lane*/) { return job.sum(shard, *weights); }});
  } else {
    for (size_t shard = 0; shard < site.shards.size(); ++shard) emit(job.sum(shard, *weights));
  }
}

double ShardedObjective::evaluate(const Weights& weights, Weights& gradient) {
  GradientRound round{.weights = Lent(weights)};
  if (engine_.switch_to(job_)) round.setup = Lent(setup_);
  GradientRound::Sum sum = engine_.sum(round);
  row_weight_ = sum.weight;
  const double factor = sum.weight > 0 ? 1 / sum.weight : 0;
  for_each_slice(pool_, sum.gradient.values.size(),
                 [&](size_t first, size_t count) { multiply({&sum.gradient.values[first], count}, factor); });
  gradient = std::move(sum.gradient);
  return sum.cost * factor;
}

}  // namespace schuss
