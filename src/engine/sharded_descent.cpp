#include "engine/sharded_descent.h"

#include <cmath>

namespace schuss {
namespace {

/// Gives the records of any part of a pass over one shard. It keeps its window, which the next part usually shares.
class PassCursor {
 public:
  void start(const RowStore& store, uint64_t seed, const Stretch& stretch) {
    const std::tuple pass(stretch.shuffle, stretch.range.value.first, stretch.range.value.last);
    if (order_ && pass == pass_) return;
    order_.emplace(store, seed, stretch.shuffle, stretch.range.value);
    pass_ = pass;
    loaded_ = SIZE_MAX;
  }

  void visit(double from, double to, const auto& take) {
    const auto windows = static_cast<double>(order_->windows());
    for (auto index = static_cast<size_t>(from * windows); static_cast<double>(index) < to * windows; ++index) {
      if (std::exchange(loaded_, index) != index) order_->read(index, window_);
      const auto row_at = [&](double share) {
        const double within = std::clamp(share * windows - static_cast<double>(index), 0.0, 1.0);
        return static_cast<size_t>(within * static_cast<double>(window_.records.size()));
      };
      take(Records(window_.records).subspan(row_at(from), row_at(to) - row_at(from)));
    }
  }

 private:
  std::optional<PassOrder> order_;
  std::tuple<std::optional<uint64_t>, uint64_t, uint64_t> pass_;
  size_t loaded_ = SIZE_MAX;
  PassOrder::Window window_;
};

class DescentJob {
 public:
  DescentJob(Site& site, DescentRound::Setup setup)
      : site_(site),
        setup_(std::move(setup)),
        original_(blank_descent(setup_.settings.value, setup_.shape)),
        cursors_(site.shards.size()),
        lanes_(site.lanes()) {}

  void follow(const DescentUpdate& update) {
    apply(update, original_, site_.pool);
    for (Lane& lane : lanes_) lane.has_followed = false;
  }

  /// A lane that got no shard in this round must follow all the same.
  void follow_on_idle_lanes(const DescentUpdate& update) {
    for (Lane& lane : lanes_) follow_on(lane, update);
  }

  DescentRound::Sum learn(const DescentRound& round, size_t shard, size_t lane_index) {
    Lane& lane = lanes_[lane_index];
    follow_on(lane, *round.update);
    const RowStore& store = site_.shards[shard];
    const Stretch& stretch = round.stretch;
    const uint64_t words = store.bytes() / sizeof(uint32_t);
    lane.descent->begin(static_cast<uint64_t>((stretch.to - stretch.from) * static_cast<double>(words)));
    cursors_[shard].start(store, setup_.seed, stretch);

    // The features of a tile stay in the cache until they are learned. Weights are not prefetched across tiles.
    const size_t tile_words = setup_.shape.slots > 1 ? 32'768 : 4096;
    const size_t tile = round_up(std::clamp<size_t>(tile_words * store.rows() / std::max<uint64_t>(words, 1), 32, 1024),
                                 std::min<size_t>(setup_.settings.value.batch_size, 4096));
    const auto share_at = [&](size_t step) {
      return std::lerp(stretch.from, stretch.to, static_cast<double>(step) / static_cast<double>(stretch.steps));
    };
    DescentRound::Sum sum{.costs = std::vector<CostSum>(stretch.steps)};
    for (size_t step = 0; step < stretch.steps; ++step) {
      cursors_[shard].visit(share_at(step), share_at(step + 1), [&](Records records) {
        for (size_t first = 0; first < records.size(); first += tile)
          sum.costs[step].add(learn_tile(records.subspan(first, std::min(tile, records.size() - first)), lane));
      });
    }
    sum.change = lane.descent->finish(original_);
    return sum;
  }

 private:
  struct alignas(64) Lane {
    std::unique_ptr<LocalDescent> descent;
    bool has_followed = false;
    Batch batch;
    Buffer<float> scores;
    Buffer<float> costs;
  };

  void follow_on(Lane& lane, const DescentUpdate& update) {
    if (std::exchange(lane.has_followed, true)) return;
    if (!lane.descent) lane.descent = std::make_unique<LocalDescent>(setup_.settings.value, setup_.shape);
    lane.descent->follow(update);
  }

  CostSum learn_tile(Records records, Lane& lane) const {
    const kernels::LossFunction& loss = setup_.settings.value.loss;
    setup_.features.featuriser().fill(records, lane.batch);
    const kernels::Rows rows = lane.batch.rows();
    lane.descent->learn(rows, scratch(lane.scores, rows.count * loss.width()));
    return {rows.count, kernels::costs(loss, rows, lane.scores.data(), scratch(lane.costs, rows.count)),
            total_weight(rows)};
  }

  Site& site_;
  DescentRound::Setup setup_;
  Descent original_;
  std::vector<PassCursor> cursors_;
  std::vector<Lane> lanes_;
};

}  // namespace

void DescentRound::Sum::add(Sum& later, ThreadPool& pool) {
  expect_well_formed(costs.size() == later.costs.size());
  change.add(later.change, pool);
  for (size_t i = 0; i < costs.size(); ++i) costs[i].add(later.costs[i]);
}

void DescentRound::map(Site& site, const Emit<Sum>& emit) const {
  if (setup) site.job = std::make_shared<DescentJob>(site, *setup);
  DescentJob& job = *std::any_cast<std::shared_ptr<DescentJob>>(site.job);
  job.follow(*update);
  site.map_side_by_side(emit, {[&](size_t shard, size_t lane) { return job.learn(*this, shard, lane); }});
  job.follow_on_idle_lanes(*update);
}

std::vector<CostSum> ShardedDescent::learn(const Featuriser& featuriser, uint64_t seed, const Stretch& stretch,
                                           Descent& descent) {
  DescentRound round{.update = Lent(update_), .stretch = stretch};
  std::optional<DescentRound::Setup> setup;
  if (engine_.switch_to(job_)) {
    setup = {FeatureRecipe::of(featuriser), seed, {descent.settings()}, descent.shape()};
    round.setup = Lent(*setup);
    update_ = merger_.whole_state(descent, pool_);
  }
  DescentRound::Sum sum = engine_.sum(round);
  update_ = merger_.merge(std::move(sum.change), descent, pool_);
  return std::move(sum.costs);
}

void ShardedDescent::restart() {
  job_ = engine_.new_job();
  merger_ = {};
}

}  // namespace schuss
