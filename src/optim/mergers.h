#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/update.h"

// How each update rule merges a weight and its state. For merge.cpp.

namespace schuss {

/// One weight's floats, a plane apart.
struct CellRef {
  float* first;
  size_t plane_size;

  float& operator[](size_t plane) const { return first[plane * plane_size]; }
};

/// What a merge did to one weight.
struct Merged {
  float step;   ///< In the units of shift().
  float share;  ///< Of the step that the copies' changes would have made one after the other.
};

// A merger has, for one weight:
//   take_terms()  what one copy adds to the sums, from its cell now and before
//   take_in()     the merged cell, from those sums
//   shift()       a move of the weight

/// For rules that keep no measure of confidence: the mean of weight and state over the copies that changed them.
template <size_t kRulePlanes>
struct MeanMerger {
  static constexpr size_t kPlanes = kRulePlanes;
  static constexpr size_t kTerms = kPlanes;
  static constexpr size_t kCount = kPlanes - 1;  // that plane holds a time, which is 0 once penalties are settled
  bool is_adam = false;

  static void shift(CellRef cell, float amount) { cell[0] += amount; }
  static void take_terms(CellRef now, CellRef before, CellRef terms) {
    for (size_t plane = 0; plane < kCount; ++plane) terms[plane] = now[plane] - before[plane];
    terms[kCount] = 1;
  }
  Merged take_in(CellRef terms, CellRef cell) const {
    const float share = 1 / terms[kCount];
    for (size_t plane = 0; plane < kCount; ++plane) cell[plane] += share * terms[plane];
    if (is_adam) cell[2] = std::max(cell[2], 0.0F);  // a mean of squares
    return {share * terms[0], share};
  }
};

/// Adagrad's confidence in a weight is the root r = sqrt(prior + G) that it divides steps by. The merged weight is the
/// mean by that confidence, and the sums of squares G add up.
struct AdagradMerger {
  static constexpr size_t kPlanes = 2;
  static constexpr size_t kTerms = 3;
  float prior;

  static void shift(CellRef cell, float amount) { cell[0] += amount; }
  void take_terms(CellRef now, CellRef before, CellRef terms) const {
    terms[2] = std::sqrt(prior + now[1]);
    terms[1] = now[1] - before[1];
    terms[0] = terms[2] * (now[0] - before[0]);
  }
  Merged take_in(CellRef terms, CellRef cell) const {
    const float inverse = 1 / terms[2];
    cell[0] += terms[0] * inverse;
    cell[1] += terms[1];
    return {terms[0] * inverse, std::sqrt(prior + cell[1]) * inverse};
  }
};

/// The same for FTRL, which derives each weight from the sum z of the pushes that it has had. The penalty pushes with
/// the time of all copies, whether they saw the feature or not, and must be scaled down with the push of their rows.
struct LeaderMerger {
  static constexpr size_t kPlanes = 4;
  static constexpr size_t kTerms = 3;
  float first_root;
  float l1_before = 0;  ///< Each times the time at the last merge.
  float l2_before = 0;
  float l1_since = 0;  ///< Each times the time since.
  float l2_since = 0;

  float root(CellRef cell) const { return first_root + cell[1]; }
  float weight(CellRef cell) const {
    const float z = cell[kernels::kLeaderPlane];
    return (std::clamp(z, -l1_before, l1_before) - z) / (root(cell) + l2_before);
  }

  static void shift(CellRef cell, float amount) { cell[kernels::kLeaderPlane] -= amount; }
  void take_terms(CellRef now, CellRef before, CellRef terms) const {
    const float growth = now[1] - before[1];
    terms[0] = before[kernels::kLeaderPlane] - now[kernels::kLeaderPlane] - growth * weight(before);
    terms[1] = growth * (root(now) + root(before));
    terms[2] = root(now) + l2_before + l2_since;
  }
  Merged take_in(CellRef terms, CellRef cell) const {
    const float old_weight = weight(cell);
    const float new_root = std::sqrt(root(cell) * root(cell) + terms[1]);
    const float growth = terms[1] / (new_root + root(cell));
    const float share = std::min(1.0F, (new_root + l2_before + l2_since) / terms[2]);
    const float penalty = -l2_since * old_weight - (old_weight != 0 ? std::copysign(l1_since, old_weight) : 0);
    const float push = share * (terms[0] + penalty);
    cell[1] += growth;
    shift(cell, growth * old_weight + push - penalty);
    return {push, share};
  }
};

/// Calls body(merger for penalised weights, merger for free ones).
void with_mergers(const kernels::UpdateRule& rule, double time_before, double time_since, const auto& body) {
  const auto times = [](double a, double b) { return static_cast<float>(a * b); };
  if (rule.follows_leader()) {
    body(LeaderMerger{std::sqrt(rule.prior), times(rule.l1, time_before), times(rule.l2, time_before),
                      times(rule.l1, time_since), times(rule.l2, time_since)},
         LeaderMerger{std::sqrt(rule.prior)});
  } else if (rule.kind == Update::kAdaptive) {
    body(AdagradMerger{rule.prior}, AdagradMerger{rule.prior});
  } else if (rule.kind == Update::kPlain) {
    body(MeanMerger<2>{}, MeanMerger<2>{});
  } else {
    body(MeanMerger<4>{rule.kind == Update::kAdam}, MeanMerger<4>{rule.kind == Update::kAdam});
  }
}

}  // namespace schuss
