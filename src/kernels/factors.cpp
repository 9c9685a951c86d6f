#include "kernels/factors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/factors.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loss-inl.h"
#include "kernels/update-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

/// The same lanes of both halves of a block.
struct Halves {
  FloatVector left;
  FloatVector right;
};

HWY_INLINE Halves load_halves(const float* left, size_t half) {
  return {hn::LoadU(Floats(), left), hn::LoadU(Floats(), left + half)};
}

HWY_INLINE void store_halves(Halves halves, float* left, size_t half) {
  hn::StoreU(halves.left, Floats(), left);
  hn::StoreU(halves.right, Floats(), left + half);
}

/// 1 in the lane of w. As its partner in the right half is 0, w takes no part in the pairs, and nor does the padding.
HWY_INLINE FloatVector linear_lane(size_t offset) {
  const Floats d;
  return hn::IfThenElseZero(hn::FirstN(d, offset == 0 ? 1 : 0), hn::Set(d, 1));
}

/// The forward pass, for some lanes.
struct Sums {
  Halves total;
  FloatVector own = hn::Zero(Floats());

  HWY_INLINE void add(FloatVector x, Halves weights) {
    const Halves term{hn::Mul(x, weights.left), hn::Mul(x, weights.right)};
    total = {hn::Add(total.left, term.left), hn::Add(total.right, term.right)};
    own = hn::MulAdd(term.left, term.right, own);
  }
  HWY_INLINE FloatVector score(size_t offset) const {
    return hn::MulSub(total.left, hn::Add(total.right, linear_lane(offset)), own);
  }
};

/// The gradient of one feature: slope x for w, slope x (Q - q x) for p, and slope x (P - p x) for q.
struct Gradient {
  FloatVector of_intercept;  ///< Which has no factors.
  FloatVector of_pairs;
  Halves shared;

  HWY_INLINE Gradient(size_t offset, Halves total, float slope)
      : of_intercept(hn::Mul(linear_lane(offset), hn::Set(Floats(), slope))),
        of_pairs(hn::Sub(hn::Set(Floats(), slope), of_intercept)),
        shared{hn::MulAdd(of_pairs, total.right, of_intercept), hn::Mul(of_pairs, total.left)} {}

  HWY_INLINE Halves of(FloatVector x, Halves weights) const {
    const FloatVector own = hn::Mul(of_pairs, x);
    return {hn::Mul(x, hn::NegMulAdd(own, weights.right, shared.left)),
            hn::Mul(x, hn::NegMulAdd(own, weights.left, shared.right))};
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
  for (size_t entry = rows.starts[row]; entry < end; ++entry)
    visit(std::false_type(), rows.slots[entry], hn::Set(d, rows.value(entry)));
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
  const size_t half = factors.half;
  const float* intercept = weights.dense + (rows.columns - 1) * weights.width;
  for (size_t r = 0; r < rows.count; ++r, scores += score_width, sums += weights.width) {
    prefetch_ahead(rows, r, weights, weights.width);
    size_t output = 0;
    for (size_t block = 0; block < weights.width; block += 2 * half) {
      FloatVector score = hn::Zero(d);
      for (size_t k = block; k < block + half; k += hn::Lanes(d)) {
        Sums of_row{load_halves(intercept + k, half)};
        for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
          of_row.add(x, load_halves(feature_in(weights, is_dense, index) + k, half));
        });
        store_halves(of_row.total, sums + k, half);
        score = hn::Add(score, of_row.score(k - block));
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
  const size_t half = factors.half;
  const auto add = [&](float* sum, Halves terms) HWY_ATTR {
    const Halves before = load_halves(sum, half);
    store_halves({hn::Add(before.left, terms.left), hn::Add(before.right, terms.right)}, sum, half);
  };
  for (size_t r = 0; r < rows.count; ++r, slopes += score_width, sums += weights.width) {
    prefetch_ahead(rows, r, gradient.view(), weights.width);
    for (size_t block = 0, output = 0; block < weights.width; block += 2 * half, ++output) {
      for (size_t k = block; k < block + half; k += hn::Lanes(d)) {
        const Gradient of_row(k - block, load_halves(sums + k, half), slopes[output]);
        add(feature_in(gradient, true, rows.columns - 1) + k, {of_row.of_intercept, hn::Zero(d)});
        for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
          add(feature_in(gradient, is_dense, index) + k,
              of_row.of(x, load_halves(feature_in(weights, is_dense, index) + k, half)));
        });
      }
    }
  }
}

/// The block of the field at this place in a row.
HWY_INLINE float* field_in(float* blocks, size_t place, size_t half) {
  return blocks + HWY_MIN(place, kFactorFields - 1) * 2 * half;
}

HWY_NOINLINE void revise_brakes(const Rows& rows, size_t row, Table<float> table, size_t half, float* sizes,
                                float* brakes) {
  const Floats d;
  const FloatVector one = hn::Set(d, 1);
  FloatVector largest = hn::Set(d, 1e-12F);
  size_t fields = 0;
  for_each_feature(rows, row, [&](auto is_dense, size_t index, FloatVector) HWY_ATTR {
    float* mean = field_in(sizes, fields++, half);
    for (size_t k = 0; k < 2 * half; k += hn::Lanes(d)) {
      const FloatVector factor =
          hn::Mul(hn::Sub(one, linear_lane(k)), hn::LoadU(d, feature_in(table, is_dense, index) + k));
      const FloatVector before = hn::LoadU(d, mean + k);
      const FloatVector after = hn::MulAdd(hn::MulSub(factor, factor, before), hn::Set(d, 0.01F), before);
      hn::StoreU(after, d, mean + k);
      largest = hn::Max(largest, after);
    }
  });
  const FloatVector per_size = hn::Div(hn::Set(d, 9), hn::MaxOfLanes(d, largest));
  for (size_t at = 0; at < HWY_MIN(fields, kFactorFields) * 2 * half; at += 2 * half) {
    for (size_t k = 0; k < 2 * half; k += hn::Lanes(d)) {
      const FloatVector least = hn::Max(hn::Set(d, 0.15F), linear_lane(k));
      const FloatVector share =
          hn::Clamp(hn::Sqrt(hn::Mul(hn::LoadU(d, sizes + at + k), per_size)), least, hn::Set(d, 1.5F));
      hn::StoreU(hn::Sub(one, share), d, brakes + at + k);
    }
  }
}

template <class R>
HWY_NOINLINE void descend_factor_rows(R rule, const Updater updater, const size_t half, const LossFunction loss,
                                      const Rows rows, float* scores, float* sums, float* fields) {
  constexpr uint64_t kReviseEvery = 16;  // rows
  constexpr bool kBrakes = std::is_same_v<R, Adagrad>;
  float* brakes = fields + kFactorFields * 2 * half;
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
    for (size_t k = 0; k < half; k += hn::Lanes(d)) {
      const Cell<Floats> intercept = cell_of(true, rows.columns - 1, k);
      if (rule.lazy()) rule.catch_up(intercept, hn::Zero(d));
      Sums of_row{{intercept[0], hn::Zero(d)}};
      Halves paces{hn::Zero(d), hn::Zero(d)};
      if constexpr (R::kDamped) paces.left = rule.pace(intercept);

      for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
        const Cell<Floats> left = cell_of(is_dense, index, k);
        const Cell<Floats> right = cell_of(is_dense, index, k + half);
        if (rule.lazy()) rule.catch_up(left, one);
        if (rule.lazy()) rule.catch_up(right, one);
        of_row.add(x, {left[0], right[0]});
        if constexpr (R::kDamped) {
          paces = {hn::MulAdd(hn::Mul(x, x), rule.pace(left), paces.left),
                   hn::MulAdd(hn::Mul(x, x), rule.pace(right), paces.right)};
        }
      });
      store_halves(of_row.total, sums + k, half);
      score = hn::Add(score, of_row.score(k));
      // A feature's own part in P and Q is left out of its derivatives here.
      const Gradient unit(k, of_row.total, 1);
      reach = hn::MulAdd(paces.left, hn::Mul(unit.shared.left, unit.shared.left), reach);
      reach = hn::MulAdd(paces.right, hn::Mul(unit.shared.right, unit.shared.right), reach);
    }
    scores[r] = sum_lanes(d, score) + (rows.offsets != nullptr ? rows.offsets[r] : 0);

    const RowStep step = row_step(rule, loss, rows, r, scores[r], sum_lanes(d, reach));
    const FloatVector rate = hn::Set(d, step.rate);

    for (size_t k = 0; k < half; k += hn::Lanes(d)) {
      const Gradient gradient(k, load_halves(sums + k, half), step.slope);
      rule.step(cell_of(true, rows.columns - 1, k), gradient.of_intercept, rate, hn::Zero(d));
      size_t place = 0;
      for_each_feature(rows, r, [&](auto is_dense, size_t index, FloatVector x) HWY_ATTR {
        const Cell<Floats> left = cell_of(is_dense, index, k);
        const Cell<Floats> right = cell_of(is_dense, index, k + half);
        const Halves terms = gradient.of(x, {left[0], right[0]});
        Halves rates{rate, rate};
        if constexpr (kBrakes) {
          const Halves brake = load_halves(field_in(brakes, place++, half) + k, half);
          rates = {hn::NegMulAdd(brake.left, rate, rate), hn::NegMulAdd(brake.right, rate, rate)};
        }
        rule.step(left, terms.left, rates.left, one);
        rule.step(right, terms.right, rates.right, one);
      });
    }
    rule.tick();
    if (kBrakes && rule.clock().steps % kReviseEvery == 0) revise_brakes(rows, r, table, half, fields, brakes);
  }
  *updater.clock = rule.clock();
}

void descend_factors_kernel(const Updater& updater, const Factors& factors, const LossFunction& loss, const Rows& rows,
                            float* scores, float* sums, float* fields) {
  with_rule(updater, [&](auto rule) HWY_ATTR {
    descend_factor_rows(rule, updater, factors.half, loss, rows, scores, sums, fields);
  });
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
                     float* scores, float* sums, float* fields) {
  HWY_DYNAMIC_DISPATCH(descend_factors_kernel)(updater, factors, loss, rows, scores, sums, fields);
}

}  // namespace schuss::kernels
#endif
