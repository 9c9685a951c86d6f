#include "metrics/ranking.h"

#include <bit>
#include <cmath>

#include "kernels/vectors.h"

namespace schuss {
namespace {

constexpr size_t kMostEntries = size_t{1} << 21;
constexpr double kPools = 1 << 17;

uint32_t place_of(uint64_t entry) { return static_cast<uint32_t>(entry >> 32); }
double weight_of(uint64_t entry) { return std::bit_cast<float>(static_cast<uint32_t>(entry)); }
uint64_t entry_of(uint32_t place, float weight) { return uint64_t{place} << 32 | std::bit_cast<uint32_t>(weight); }

double total_weight(const Buffer<uint64_t>& entries) {
  double total = 0;
  for (const uint64_t entry : entries) total += weight_of(entry);
  return total;
}

void pool_neighbours(Buffer<uint64_t>& entries) {
  kernels::sort(entries);
  const double pool_weight = total_weight(entries) / kPools;
  size_t pools = 0;
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    double weight = weight_of(entries[end++]);
    while (end < entries.size() && weight + weight_of(entries[end]) <= pool_weight) weight += weight_of(entries[end++]);
    entries[pools++] = entry_of(place_of(entries[(first + end) / 2]), static_cast<float>(weight));
  }
  entries.resize(pools);
}

}  // namespace

void Ranking::add(float score, bool is_positive, float weight) {
  Buffer<uint64_t>& entries = entries_[is_positive ? 1 : 0];
  entries.push_back(entry_of(kernels::sort_key(score), weight));
  if (entries.size() == kMostEntries) pool_neighbours(entries);
}

void Ranking::merge(const Ranking& other) {
  for (size_t k = 0; k < entries_.size(); ++k) {
    entries_[k].insert(entries_[k].end(), other.entries_[k].begin(), other.entries_[k].end());
    if (entries_[k].size() >= kMostEntries) pool_neighbours(entries_[k]);
  }
}

double Ranking::auc() {
  auto& [negatives, positives] = entries_;
  kernels::sort(negatives);
  kernels::sort(positives);
  double pairs = 0;
  double below = 0;
  double not_above = 0;
  auto lower = negatives.begin();
  auto upper = negatives.begin();
  for (const uint64_t positive : positives) {
    for (; lower != negatives.end() && place_of(*lower) < place_of(positive); ++lower) below += weight_of(*lower);
    for (; upper != negatives.end() && place_of(*upper) <= place_of(positive); ++upper) not_above += weight_of(*upper);
    pairs += weight_of(positive) * (below + not_above) / 2;  // a tie counts half
  }
  const double all_pairs = total_weight(negatives) * total_weight(positives);
  return all_pairs > 0 ? pairs / all_pairs : NAN;
}

}  // namespace schuss
