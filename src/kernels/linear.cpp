#include "kernels/linear.h"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

/// Rows that share each load of a weight. Their sums are independent, which hides the latency of a multiply-add.
constexpr size_t kRowTile = 8;

/// For some vectors of outputs, from `k` on.
template <size_t kRows, size_t kVectors>
HWY_INLINE void score_outputs(const Rows& rows, size_t first, Table<const float> weights, size_t k,
                              float* HWY_RESTRICT scores) {
  const Floats d;
  const float* x = rows.dense + first * rows.stride;
  FloatVector sums[kRows * kVectors];
  for (FloatVector& sum : sums) sum = hn::Zero(d);
  for (size_t j = 0; j < rows.columns; ++j) {
    for (size_t v = 0; v < kVectors; ++v) {
      const FloatVector w = hn::LoadU(d, weights.dense + j * weights.width + k + v * hn::Lanes(d));
      for (size_t r = 0; r < kRows; ++r)
        sums[v * kRows + r] = hn::MulAdd(hn::Set(d, x[r * rows.stride + j]), w, sums[v * kRows + r]);
    }
  }
  for (size_t i = 0; i < kRows * kVectors; ++i)
    hn::StoreU(sums[i], d, scores + (first + i % kRows) * weights.width + k + i / kRows * hn::Lanes(d));
}

template <size_t kRows>
HWY_INLINE void score_dense(const Rows& rows, size_t first, Table<const float> weights, float* HWY_RESTRICT scores) {
  const Floats d;
  if (weights.width == 1) {
    const size_t stride = rows.stride;
    const float* x = rows.dense + first * stride;
    FloatVector sums[kRows];
    for (FloatVector& sum : sums) sum = hn::Zero(d);
    for (size_t j = 0; j < stride; j += hn::Lanes(d)) {
      const FloatVector w = hn::LoadU(d, weights.dense + j);
      for (size_t r = 0; r < kRows; ++r) sums[r] = hn::MulAdd(hn::LoadU(d, x + r * stride + j), w, sums[r]);
    }
    for (size_t r = 0; r < kRows; ++r) scores[first + r] = sum_lanes(d, sums[r]);
    return;
  }
  size_t k = 0;
  if constexpr (kRows == 1) {  // its independent sums are those of several outputs
    for (; k + 8 * hn::Lanes(d) <= weights.width; k += 8 * hn::Lanes(d))
      score_outputs<1, 8>(rows, first, weights, k, scores);
    for (; k + 2 * hn::Lanes(d) <= weights.width; k += 2 * hn::Lanes(d))
      score_outputs<1, 2>(rows, first, weights, k, scores);
  }
  for (; k < weights.width; k += hn::Lanes(d)) score_outputs<kRows, 1>(rows, first, weights, k, scores);
}

/// Adds the rows to the gradient one by one, so that the rounding does not depend on where a tile starts.
template <size_t kRows>
HWY_INLINE void accumulate_dense(const Rows& rows, size_t first, const float* slopes, Table<float> gradient) {
  const Floats d;
  const size_t stride = rows.stride;
  const size_t columns = rows.columns;
  const size_t width = gradient.width;
  const float* x = rows.dense + first * stride;
  FloatVector slope[kRows];
  if (width == 1) {
    for (size_t r = 0; r < kRows; ++r) slope[r] = hn::Set(d, slopes[first + r]);
    for (size_t j = 0; j < stride; j += hn::Lanes(d)) {
      FloatVector sum = hn::LoadU(d, gradient.dense + j);
      for (size_t r = 0; r < kRows; ++r) sum = hn::MulAdd(hn::LoadU(d, x + r * stride + j), slope[r], sum);
      hn::StoreU(sum, d, gradient.dense + j);
    }
    return;
  }
  for (size_t k = 0; k < width; k += hn::Lanes(d)) {
    for (size_t r = 0; r < kRows; ++r) slope[r] = hn::LoadU(d, slopes + (first + r) * width + k);
    for (size_t j = 0; j < columns; ++j) {
      float* out = gradient.dense + j * width + k;
      FloatVector sum = hn::LoadU(d, out);
      for (size_t r = 0; r < kRows; ++r) sum = hn::MulAdd(hn::Set(d, x[r * stride + j]), slope[r], sum);
      hn::StoreU(sum, d, out);
    }
  }
}

template <bool kValued, class D>
HWY_INLINE hn::Vec<D> entry_value(D d, const Rows& rows, size_t entry) {
  return hn::Set(d, kValued ? rows.values[entry] : 1.0F);
}

/// D has one lane for a single output, and a full vector for several.
template <bool kValued, class D>
HWY_INLINE void score_sparse(D d, const Rows rows, Table<const float> weights, float* scores) {
  constexpr size_t kSums = 4;
  const size_t width = known_width(d, weights.width);
  const size_t cell = weights.planes * width;
  for (size_t r = 0; r < rows.count; ++r) {
    const size_t end = rows.starts[r + 1];
    for (size_t k = 0; k < width; k += hn::Lanes(d)) {
      const float* table = weights.sparse + k;
      const auto add_term = [&](size_t entry, hn::Vec<D> sum) HWY_ATTR {
        __builtin_prefetch(table + rows.slots[entry + kLookAhead] * cell);
        return hn::MulAdd(entry_value<kValued>(d, rows, entry), hn::LoadU(d, table + rows.slots[entry] * cell), sum);
      };
      hn::Vec<D> sums[kSums] = {hn::LoadU(d, scores + r * width + k), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
      size_t entry = rows.starts[r];
      for (; entry + kSums <= end; entry += kSums) {
        for (size_t i = 0; i < kSums; ++i) sums[i] = add_term(entry + i, sums[i]);
      }
      for (; entry < end; ++entry) sums[0] = add_term(entry, sums[0]);
      hn::StoreU(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])), d, scores + r * width + k);
    }
  }
}

template <bool kValued, class D>
HWY_INLINE void accumulate_sparse(D d, const Rows rows, const float* slopes, Table<float> gradient) {
  const size_t width = known_width(d, gradient.width);
  for (size_t r = 0; r < rows.count; ++r) {
    const size_t end = rows.starts[r + 1];
    for (size_t k = 0; k < width; k += hn::Lanes(d)) {
      const auto slope = hn::LoadU(d, slopes + r * width + k);
#pragma GCC unroll 4
      for (size_t entry = rows.starts[r]; entry < end; ++entry) {
        __builtin_prefetch(gradient.sparse + rows.slots[entry + kLookAhead] * width + k);
        float* out = gradient.sparse + rows.slots[entry] * width + k;
        hn::StoreU(hn::MulAdd(entry_value<kValued>(d, rows, entry), slope, hn::LoadU(d, out)), d, out);
      }
    }
  }
}

/// From this width on, a slot's floats are taken in one sweep, which the processor can foresee.
constexpr size_t kSweptWidth = 128;

/// Calls visit(row, slot, value) for each entry.
template <class Visit>
HWY_INLINE void for_each_entry(const Rows& rows, Visit visit) {
  for (size_t r = 0; r < rows.count && rows.starts != nullptr; ++r) {
    for (size_t entry = rows.starts[r]; entry < rows.starts[r + 1]; ++entry)
      visit(r, rows.slots[entry], rows.value(entry));
  }
}

HWY_INLINE void add_multiple(float factor, const float* from, float* to, size_t width) {
  const Floats d;
  for (size_t k = 0; k < width; k += hn::Lanes(d))
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), hn::LoadU(d, from + k), hn::LoadU(d, to + k)), d, to + k);
}

/// Calls body(lanes, valued) with the types that suit the rows.
template <class Body>
HWY_INLINE void with_sparse_form(const Rows& rows, size_t width, Body body) {
  if (rows.starts == nullptr) return;
  if (rows.values != nullptr) {
    width == 1 ? body(OneFloat(), std::true_type()) : body(Floats(), std::true_type());
  } else {
    width == 1 ? body(OneFloat(), std::false_type()) : body(Floats(), std::false_type());
  }
}

}  // namespace

void add_sparse_scores_kernel(const Rows& rows, Table<const float> weights, float* scores) {
  if (weights.width >= kSweptWidth) {
    return for_each_entry(rows, [&](size_t r, size_t slot, float value) HWY_ATTR {
      add_multiple(value, weights.slot(slot), scores + r * weights.width, weights.width);
    });
  }
  with_sparse_form(rows, weights.width,
                   [&](auto d, auto valued) HWY_ATTR { score_sparse<valued>(d, rows, weights, scores); });
}

void score_kernel(const Rows& rows, Table<const float> weights, float* scores) {
  size_t r = 0;
  for (; r + kRowTile <= rows.count; r += kRowTile) score_dense<kRowTile>(rows, r, weights, scores);
  for (; r < rows.count; ++r) score_dense<1>(rows, r, weights, scores);
  add_sparse_scores_kernel(rows, weights, scores);
  if (rows.offsets == nullptr || weights.width > 1) return;  // an offset to every class changes no probability
  for (r = 0; r < rows.count; ++r) scores[r] += rows.offsets[r];
}

void accumulate_kernel(const Rows& rows, const float* slopes, Table<float> gradient) {
  size_t r = 0;
  for (; r + kRowTile <= rows.count; r += kRowTile) accumulate_dense<kRowTile>(rows, r, slopes, gradient);
  for (; r < rows.count; ++r) accumulate_dense<1>(rows, r, slopes, gradient);
  if (gradient.width >= kSweptWidth) {
    return for_each_entry(rows, [&](size_t row, size_t slot, float value) HWY_ATTR {
      add_multiple(value, slopes + row * gradient.width, gradient.sparse + slot * gradient.width, gradient.width);
    });
  }
  with_sparse_form(rows, gradient.width,
                   [&](auto d, auto valued) HWY_ATTR { accumulate_sparse<valued>(d, rows, slopes, gradient); });
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(score_kernel);
HWY_EXPORT(add_sparse_scores_kernel);
HWY_EXPORT(accumulate_kernel);

void score(const Rows& rows, Table<const float> weights, float* scores) {
  HWY_DYNAMIC_DISPATCH(score_kernel)(rows, weights, scores);
}
void add_sparse_scores(const Rows& rows, Table<const float> weights, float* scores) {
  HWY_DYNAMIC_DISPATCH(add_sparse_scores_kernel)(rows, weights, scores);
}

void accumulate(const Rows& rows, const float* slopes, Table<float> gradient) {
  HWY_DYNAMIC_DISPATCH(accumulate_kernel)(rows, slopes, gradient);
}

}  // namespace schuss::kernels
#endif
