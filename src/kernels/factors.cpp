#include "kernels/factors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/factors.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loss-inl.h"
#include "kernels/update-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

/// One vector of a block: `linear` is 1 in the lane of w, and `pairs` has the sign of the pairs in those of v.
struct Lanes {
  FloatVector linear;
  FloatVector pairs;

  HWY_INLINE Lanes(const Factors& factors, size_t offset) {
    const Floats d;
    const FloatVector position = hn::Iota(d, static_cast<float>(offset));
    const auto is_linear = hn::Eq(position, hn::Zero(d));
    const auto is_used = hn::Le(position, hn::Set(d, static_cast<float>(factors.rank)));
    linear = hn::IfThenElseZero(is_linear, hn::Set(d, 1));
    pairs = hn::IfThenElseZero(hn::AndNot(is_linear, is_used), hn::Set(d, factors.pair_sign));
  }

  HWY_INLINE FloatVector score(FloatVector sum, FloatVector squares) const {
    return hn::MulAdd(hn::Mul(pairs, hn::Set(Floats(), 0.5F)), hn::MulSub(sum, sum, squares), hn::Mul(linear, sum));
  }
};

/// The gradient of one feature: slope x for w, and slope x (S - v x) for v.
struct Gradient {
  FloatVector of_intercept;  ///< Which has no factors.
  FloatVector shared;
  FloatVector own;

  HWY_INLINE Gradient(const Lanes& lanes, FloatVector sum, float slope)
      : of_intercept(hn::Mul(lanes.linear, hn::Set(Floats(), slope))),
        own(hn::Mul(lanes.pairs, hn::Set(Floats(), slope))) {
    shared = hn::MulAdd(own, sum, of_intercept);
  }

  HWY_INLINE FloatVector of(FloatVector x, FloatVector weights) const {
    return hn::Mul(x, hn::NegMulAdd(hn::Mul(own, x), weights, shared));
  }
};

/// Calls visit(is_dense, index, x) for each feature of the row but the intercept.
template <class Visit>
HWY_INLINE void for_each_feature(const Rows& rows, size_t row, Visit visit) {
  const Floats d;
  const float* x = rows.dense + row * rows.stride;
  for (size_t j = 0; j + 1 < rows.columns; ++j) visit(std::true_type(), j, hn::Set(d, x[j]));
  if (rows.starts == nullptr) return;
  const size_t end = rows.starts[row + 1];
  if (rows.values == nullptr) {
    for (size_t entry = rows.starts[row]; entry < end; ++entry)
      visit(std::false_type(), rows.slots[entry], hn::Set(d, 1));
    return;
  }
  for (size_t entry = rows.starts[row]; entry < end; ++entry)
    visit(std::false_type(), rows.slots[entry], hn::Set(d, rows.values[entry]));
}

template <class Float>
HWY_INLINE Float* feature_in(const Table<Float>& table, bool is_dense, size_t index) {
  return is_dense ? table.dense + index * table.width : table.slot(index);
}

/// A row has time enough to hide the misses of the next but one, and so many lines that looking further would not help.
HWY_INLINE void prefetch_ahead(const Rows& rows, size_t row, Table<const float> table, size_t floats) {
  constexpr size_t kLine = 16;
  constexpr size_t kAhead = 48;
  if (rows.starts == nullptr) return;
  for (size_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
    const float* cell = table.slot(rows.slots[entry + kAhead]);
    for (size_t i = 0; i < HWY_MIN(floats, 4 * kLine); i += kLine) __builtin_prefetch(cell + i);
  }
}

void score_factors_kernel(const Rows& all_rows, Table<const float> weights, const Factors& factors, size_t score_width,
                          float* scores, float* sums) {
  const Floats d;
  const Rows rows = all_rows;
  const float* intercept = weights.dense + (rows.columns - 1) * weights.width;
  for (size_t r = 0; r < rows.count; ++r, scores += score_width, sums += weights.width) {
    prefetch_ahead(rows, r, weights, weights.width);
    size_t output = 0;
    for (size_t block = 0; block < weights.width; block += factors.block) {
      FloatVector score = hn::Zero(d);
      for (size_t k = block; k < block + factors.block; k += hn::Lanes(d)) {
        FloatVector sum = hn::LoadU(d, intercept + k);
        FloatVector squares = hn::Zero(d);
        for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
          const FloatVector term = hn::Mul(x, hn::LoadU(d, feature_in(weights, is_dense, index) + k));
          sum = hn::Add(sum, term);
          squares = hn::MulAdd(term, term, squares);
        });
        hn::StoreU(sum, d, sums + k);
        score = hn::Add(score, Lanes(factors, k - block).score(sum, squares));
      }
      scores[output++] = sum_lanes(d, score);
    }
    while (output < score_width) scores[output++] = 0;
    if (rows.offsets != nullptr && score_width == 1) *scores += rows.offsets[r];
  }
}

void accumulate_factors_kernel(const Rows& all_rows, Table<const float> weights, const Factors& factors,
                               size_t score_width, const float* slopes, const float* sums, Table<float> gradient) {
  const Floats d;
  const Rows rows = all_rows;
  const auto add = [&](float* sum, FloatVector term) HWY_ATTR { hn::StoreU(hn::Add(hn::LoadU(d, sum), term), d, sum); };
  for (size_t r = 0; r < rows.count; ++r, slopes += score_width, sums += weights.width) {
    prefetch_ahead(rows, r, gradient.view(), weights.width);
    for (size_t k = 0; k < weights.width; k += hn::Lanes(d)) {
      const Gradient of_row(Lanes(factors, k % factors.block), hn::LoadU(d, sums + k), slopes[k / factors.block]);
      add(feature_in(gradient, true, rows.columns - 1) + k, of_row.of_intercept);
      for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
        add(feature_in(gradient, is_dense, index) + k,
            of_row.of(x, hn::LoadU(d, feature_in(weights, is_dense, index) + k)));
      });
    }
  }
}

template <class R>
HWY_NOINLINE void descend_factor_rows(R rule, const Updater updater, const Factors factors, const LossFunction loss,
                                      const Rows rows, float* scores, float* sums) {
  const Floats d;
  const FloatVector one = hn::Set(d, 1);
  Table<float> table = updater.table;
  table.planes = R::kPlanes;
  const auto cell_of = [&](bool is_dense, size_t index, size_t k) {
    return Cell<Floats>{feature_in(table, is_dense, index) + k, is_dense ? updater.dense_size : table.width};
  };
  for (size_t r = 0; r < rows.count; ++r) {
    prefetch_ahead(rows, r, table.view(), R::kPlanes * table.width);
    FloatVector score = hn::Zero(d);
    FloatVector reach = hn::Zero(d);
    for (size_t k = 0; k < factors.block; k += hn::Lanes(d)) {
      const Cell<Floats> intercept = cell_of(true, rows.columns - 1, k);
      if (rule.lazy()) rule.catch_up(intercept, hn::Zero(d));
      FloatVector sum = intercept[0];
      FloatVector squares = hn::Zero(d);
      FloatVector paces = hn::Zero(d);
      if constexpr (R::kDamped) paces = rule.pace(intercept);
      for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
        const Cell<Floats> cell = cell_of(is_dense, index, k);
        if (rule.lazy()) rule.catch_up(cell, one);
        const FloatVector term = hn::Mul(x, cell[0]);
        sum = hn::Add(sum, term);
        squares = hn::MulAdd(term, term, squares);
        if constexpr (R::kDamped) paces = hn::MulAdd(hn::Mul(x, x), rule.pace(cell), paces);
      });
      hn::StoreU(sum, d, sums + k);
      const Lanes lanes(factors, k);
      score = hn::Add(score, lanes.score(sum, squares));
      // A factor's derivative is x (S - v x), and S^2 + the sum of (v x)^2 stands in for the square of the bracket.
      reach = hn::MulAdd(paces, hn::MulAdd(hn::Abs(lanes.pairs), hn::MulAdd(sum, sum, squares), lanes.linear), reach);
    }
    scores[r] = sum_lanes(d, score) + (rows.offsets != nullptr ? rows.offsets[r] : 0);

    const RowStep step = row_step(rule, loss, rows, r, scores[r], sum_lanes(d, reach));
    const FloatVector rate = hn::Set(d, step.rate);
    for (size_t k = 0; k < factors.block; k += hn::Lanes(d)) {
      const Gradient gradient(Lanes(factors, k), hn::LoadU(d, sums + k), step.slope);
      rule.step(cell_of(true, rows.columns - 1, k), gradient.of_intercept, rate, hn::Zero(d));
      for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
        const Cell<Floats> cell = cell_of(is_dense, index, k);
        rule.step(cell, gradient.of(x, cell[0]), rate, one);
      });
    }
    rule.tick();
  }
  *updater.clock = rule.clock();
}

void descend_factors_kernel(const Updater& updater, const Factors& factors, const LossFunction& loss, const Rows& rows,
                            float* scores, float* sums) {
  with_rule(updater,
            [&](auto rule) HWY_ATTR { descend_factor_rows(rule, updater, factors, loss, rows, scores, sums); });
}

}  // namespace
}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(score_factors_kernel);
HWY_EXPORT(accumulate_factors_kernel);
HWY_EXPORT(descend_factors_kernel);

void score_factors(const Rows& rows, Table<const float> weights, const Factors& factors, size_t score_width,
                   float* scores, float* sums) {
  HWY_DYNAMIC_DISPATCH(score_factors_kernel)(rows, weights, factors, score_width, scores, sums);
}

void accumulate_factors(const Rows& rows, Table<const float> weights, const Factors& factors, size_t score_width,
                        const float* slopes, const float* sums, Table<float> gradient) {
  HWY_DYNAMIC_DISPATCH(accumulate_factors_kernel)(rows, weights, factors, score_width, slopes, sums, gradient);
}

void descend_factors(const Updater& updater, const Factors& factors, const LossFunction& loss, const Rows& rows,
                     float* scores, float* sums) {
  HWY_DYNAMIC_DISPATCH(descend_factors_kernel)(updater, factors, loss, rows, scores, sums);
}

}  // namespace schuss::kernels
#endif
