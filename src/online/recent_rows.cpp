#include "online/recent_rows.h"

#include <cmath>
#include <cstring>

#include "base/archive.h"
#include "model/scores.h"

namespace schuss {

void RecentRows::add(const Layout& layout, Records records, const float* costs, double unit) {
  constexpr uint64_t kEvery = 5;
  constexpr size_t kMostRows = 400;
  constexpr size_t kMostWords = size_t{1} << 18;
  for (size_t r = (kEvery - rows_ % kEvery) % kEvery; r < records.size(); r += kEvery) {
    Generation& young = generations_[1];
    if (young.costs.size() == kMostRows || young.words.size() > kMostWords) {
      std::swap(generations_[0], young);
      young.words.clear();
      young.costs.clear();
    }
    const size_t size = layout.words(records[r]);
    young.words.resize(young.words.size() + size);
    std::memcpy(young.words.data() + young.words.size() - size, records[r], size * sizeof(uint32_t));
    young.costs.push_back(costs[r] * unit);
  }
  rows_ += records.size();
}

std::vector<const uint32_t*> RecentRows::records(const Layout& layout) const {
  std::vector<const uint32_t*> records;
  for (const Generation& generation : generations_) {
    for (size_t at = 0; at < generation.words.size(); at += layout.words(records.back()))
      records.push_back(&generation.words[at]);
  }
  return records;
}

bool RecentRows::tell_against(const Weights& weights, const Featuriser& featuriser) const {
  std::vector<double> before = generations_[0].costs;
  before.insert(before.end(), generations_[1].costs.begin(), generations_[1].costs.end());
  if (before.empty()) return false;
  const Batch batch = featuriser.batch_of(records(featuriser.layout));
  Buffer<float> scores(batch.count * weights.shape.score_width());
  Buffer<float> costs(batch.count);
  score(weights, batch.rows(), scores.data());
  kernels::costs(featuriser.target.loss_function(), batch.rows(), scores.data(), costs.data());
  double sum = 0;
  double squares = 0;
  for (size_t r = 0; r < batch.count; ++r) {
    const double excess = batch.rows().weight(r) * (costs[r] * featuriser.target.cost_unit() - before[r]);
    sum += excess;
    squares += excess * excess;
  }
  return sum > 3 * std::sqrt(squares);
}

void RecentRows::check(const RecordCheck& check_record) const {
  for (const Generation& generation : generations_) {
    size_t rows = 0;
    for (std::span<const uint32_t> rest = generation.words; !rest.empty(); ++rows)
      rest = rest.subspan(check_record(rest));
    expect_well_formed(rows == generation.costs.size());
  }
}

}  // namespace schuss
