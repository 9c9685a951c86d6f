#include "cluster/survey_round.h"

#include "data/pass_order.h"

namespace schuss {

void SurveyRound::Sum::add(Sum& later, ThreadPool& /*pool*/) {
  surveyor->merge(*later.surveyor);
  shard_rows.insert(shard_rows.end(), later.shard_rows.begin(), later.shard_rows.end());
}

void SurveyRound::map(Site& site, const Emit<Sum>& emit) const {
  const auto survey = [&](size_t shard, size_t /*lane*/) {
    const RowStore& store = site.shards[shard];
    Sum sum{schema, seed, std::make_unique<Surveyor>(schema, seed, kStoredSample, 1), {store.rows()}};
    sum.surveyor->limit_to(store.hand(), all_rows, all_bytes);
    const PassOrder order(store, seed, std::nullopt);
    PassOrder::Window window;
    for (size_t i = 0; i < order.windows(); ++i) {
      order.read(i, window);
      sum.surveyor->prepare(window.records, 0);
      sum.surveyor->add(window.records, 0, label_codes, scaled_slots);
    }
    return sum;
  };
  site.map_side_by_side(emit, {survey});
}

}  // namespace schuss
