#include "kernels/foreign.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/foreign.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

using Sizes = hn::RebindToUnsigned<Floats>;

/// A whole vector of floats from values less their origins, as a record would hold them.
template <class T, bool kShifts>
HWY_INLINE FloatVector load_shifted(const T* values, const double* origins) {
  const Floats d;
  if constexpr (hwy::IsSame<T, float>() && !kShifts) return hn::LoadU(d, reinterpret_cast<const float*>(values));
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d, static_cast<float>(kShifts ? *values - *origins : *values));
#else
  const hn::Half<Floats> half;
  const hn::Rebind<double, decltype(half)> wide;
  const auto part = [&](size_t first) HWY_ATTR {
    hn::Vec<decltype(wide)> x;
    if constexpr (hwy::IsSame<T, double>()) {
      x = hn::LoadU(wide, values + first);
    } else {
      x = hn::PromoteTo(wide, hn::LoadU(half, values + first));
    }
    return hn::DemoteTo(half, kShifts ? hn::Sub(x, hn::LoadU(wide, origins + first)) : x);
  };
  return hn::Combine(d, part(hn::Lanes(half)), part(0));
#endif
}

/// As integers, a NaN is larger than any number.
HWY_INLINE hn::Vec<Sizes> sizes_of(FloatVector x) { return hn::BitCast(Sizes(), hn::Abs(x)); }

HWY_INLINE bool are_within(hn::Vec<Sizes> largest, float limit) {
  return hn::GetLane(hn::MaxOfLanes(Sizes(), largest)) <= std::bit_cast<uint32_t>(limit);
}

template <class T, bool kShifts, size_t kRows>
HWY_INLINE void score_row_tile(const char* first, ptrdiff_t stride, const PlainModel& model, hn::Vec<Sizes>& largest,
                               float* scores) {
  const Floats d;
  const ColumnTransform& t = model.transform;
  FloatVector sums[kRows];
  for (FloatVector& sum : sums) sum = hn::Zero(d);
  const auto add = [&](size_t j, const auto& keep) HWY_ATTR {
    for (size_t r = 0; r < kRows; ++r) {
      const T* values = reinterpret_cast<const T*>(first + static_cast<ptrdiff_t>(r) * stride) + j;
      __builtin_prefetch(values + 4096 / sizeof(T));
      const FloatVector x = keep(load_shifted<T, kShifts>(values, model.origins + j));
      largest = hn::Max(largest, sizes_of(x));
      const FloatVector held = hn::Clamp(x, hn::LoadU(d, t.low + j), hn::LoadU(d, t.high + j));
      const FloatVector z = hn::Mul(hn::Sub(held, hn::LoadU(d, t.centre + j)), hn::LoadU(d, t.factor + j));
      sums[r] = hn::MulAdd(z, hn::LoadU(d, model.weights + j), sums[r]);
    }
  };
  size_t j = 0;
  for (; j + hn::Lanes(d) <= t.columns; j += hn::Lanes(d)) add(j, [](FloatVector x) HWY_ATTR { return x; });
  if (j < t.columns)
    add(j, [&](FloatVector x) HWY_ATTR { return hn::IfThenElseZero(hn::FirstN(d, t.columns - j), x); });
  const auto is_intercept = hn::Eq(hn::Iota(d, 0), hn::Set(d, static_cast<float>(model.intercept % hn::Lanes(d))));
  const FloatVector intercept = hn::IfThenElseZero(is_intercept, hn::Set(d, model.weights[model.intercept]));
  for (size_t r = 0; r < kRows; ++r) scores[r] = sum_lanes(d, hn::Add(sums[r], intercept));
}

template <class T, bool kShifts>
bool score_rows_of(const ForeignRows rows, const PlainModel model, float* HWY_RESTRICT scores) {
  constexpr size_t kRows = 4;
  auto largest = hn::Zero(Sizes());
  const auto row = [&](size_t r) { return rows.first + static_cast<ptrdiff_t>(r) * rows.stride; };
  size_t r = 0;
  for (; r + kRows <= rows.rows; r += kRows)
    score_row_tile<T, kShifts, kRows>(row(r), rows.stride, model, largest, scores + r);
  for (; r < rows.rows; ++r) score_row_tile<T, true, 1>(row(r), rows.stride, model, largest, scores + r);
  return are_within(largest, model.limit);
}

template <class T, bool kShifts>
HWY_INLINE void add_column(const char* first, size_t rows, const PlainModel& model, size_t j, hn::Vec<Sizes>& largest,
                           float* sums) {
  const Floats d;
  const ColumnTransform& t = model.transform;
  const auto low = hn::Set(d, t.low[j]);
  const auto high = hn::Set(d, t.high[j]);
  const auto centre = hn::Set(d, t.centre[j]);
  const auto factor = hn::Set(d, t.factor[j]);
  const auto weight = hn::Set(d, model.weights[j]);
  double origins[kLanes];
  std::fill_n(origins, kLanes, model.origins[j]);
  for (size_t r = 0; r < rows; r += hn::Lanes(d)) {
    const FloatVector x = load_shifted<T, kShifts>(reinterpret_cast<const T*>(first) + r, origins);
    largest = hn::Max(largest, sizes_of(x));
    const FloatVector z = hn::Mul(hn::Sub(hn::Clamp(x, low, high), centre), factor);
    hn::StoreU(hn::MulAdd(z, weight, hn::LoadU(d, sums + r)), d, sums + r);
  }
}

template <class T, class D>
HWY_INLINE hn::Vec<D> load_narrowed(D d, const char* from) {
  const auto values = hn::LoadU(hn::Rebind<T, D>(), reinterpret_cast<const T*>(from));
  if constexpr (hwy::IsSame<T, double>()) {
    return hn::DemoteTo(d, values);
  } else {
    return values;
  }
}

/// The last vector of a row overlaps the one before it, so that nothing beyond the row is read or written.
template <class T, bool kShifts, class D>
HWY_INLINE bool narrow_rows(D d, const ForeignRows rows, std::span<const double> origins, float limit, uint32_t* words,
                            size_t stride) {
  const hn::Rebind<double, D> wide;
  const size_t last = origins.size() - hn::Lanes(d);
  auto is_beyond = hn::FirstN(d, 0);
  const char* row = rows.first;
  for (size_t r = 0; r < rows.rows; ++r, row += rows.stride, words += stride) {
    for (size_t next = 0; next < origins.size(); next += hn::Lanes(d)) {
      const size_t j = HWY_MIN(next, last);
      __builtin_prefetch(row + j * sizeof(T) + 2048);
      auto values = load_narrowed<T>(d, row + j * sizeof(T));
      if constexpr (kShifts && hwy::IsSame<T, double>()) {
        values = hn::DemoteTo(
            d, hn::Sub(hn::LoadU(wide, reinterpret_cast<const double*>(row) + j), hn::LoadU(wide, &origins[j])));
      } else if constexpr (kShifts) {
        values = hn::DemoteTo(d, hn::Sub(hn::PromoteTo(wide, values), hn::LoadU(wide, &origins[j])));
      }
      is_beyond = hn::Or(is_beyond, hn::Gt(hn::Abs(values), hn::Set(d, limit)));
      hn::StoreU(values, d, reinterpret_cast<float*>(words + j));
    }
  }
  return hn::AllFalse(d, is_beyond);
}

/// As many floats as a vector has doubles.
using NarrowedFloats = hn::Rebind<float, hn::CappedTag<double, kLanes>>;

/// Rows are copied in whole vectors, whose excess the next store overwrites. Only the last rows lack room to read it.
template <class T, class D>
HWY_INLINE void interleave_rows(D d, const SparseRows rows, size_t first, size_t end, size_t fixed_words,
                                uint32_t* words, SparseExtremes& extremes) {
  const hn::RebindToUnsigned<D> u;
  auto highest = hn::Set(u, extremes.highest_index);
  auto largest = hn::BitCast(u, hn::Set(d, extremes.largest_size));
  words += first * (fixed_words + 1) + 2 * size_t{rows.starts[first]};
  for (size_t r = first; r < end; ++r) {
    const size_t start = rows.starts[r];
    const size_t count = rows.starts[r + 1] - start;
    words[fixed_words] = static_cast<uint32_t>(count);
    words += fixed_words + 1;
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      __builtin_prefetch(rows.indices + (start + i) * 4 + 1024);
      const auto indices = hn::LoadU(u, reinterpret_cast<const uint32_t*>(rows.indices) + start + i);
      highest = hn::Max(highest, indices);
      hn::StoreU(hn::Add(indices, hn::Set(u, 1)), u, words + i);
    }
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      __builtin_prefetch(rows.values + (start + i) * sizeof(T) + 2048);
      const auto values = load_narrowed<T>(d, rows.values + (start + i) * sizeof(T));
      largest = hn::Max(largest, hn::BitCast(u, hn::Abs(values)));  // as integers, a NaN is larger than any number
      hn::StoreU(hn::BitCast(u, values), u, words + count + i);
    }
    words += 2 * count;
  }
  extremes = {hn::GetLane(hn::MaxOfLanes(u, highest)), std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(u, largest)))};
}

template <class T>
HWY_INLINE void gather_rows_of(const SparseMatrixView matrix, std::span<const uint32_t> firsts, const uint32_t* starts,
                               uint32_t* slots, float* values) {
  constexpr size_t kRowsAhead = 3;
  const Floats d;
  const Sizes u;
  const T* from = reinterpret_cast<const T*>(matrix.values);
  for (size_t r = 0; r < firsts.size(); ++r) {
    const size_t first = firsts[r];
    const size_t count = starts[r + 1] - starts[r];
    const size_t ahead = HWY_MIN(r + kRowsAhead, firsts.size() - 1);
    for (size_t i = firsts[ahead], end = i + starts[ahead + 1] - starts[ahead]; i < end + 8; i += 16) {
      __builtin_prefetch(matrix.indices + i);
      __builtin_prefetch(from + i);
      if constexpr (sizeof(T) == 8) __builtin_prefetch(from + i + 8);
    }
    size_t i = 0;
    for (; i < count && first + i + kLanes <= matrix.entries; i += hn::Lanes(d)) {
      const auto slot = hn::Add(hn::LoadU(u, matrix.indices + first + i), hn::Set(u, 1));
      hn::StoreU(hn::Min(slot, hn::Set(u, matrix.highest_slot)), u, slots + starts[r] + i);
      hn::StoreU(load_shifted<T, false>(from + first + i, nullptr), d, values + starts[r] + i);
    }
    for (; i < count; ++i) {
      slots[starts[r] + i] = HWY_MIN(matrix.indices[first + i] + 1, matrix.highest_slot);
      values[starts[r] + i] = static_cast<float>(from[first + i]);
    }
  }
}

}  // namespace

void gather_rows_kernel(const SparseMatrixView& matrix, std::span<const uint32_t> firsts, const uint32_t* starts,
                        uint32_t* slots, float* values) {
  matrix.are_doubles ? gather_rows_of<double>(matrix, firsts, starts, slots, values)
                     : gather_rows_of<float>(matrix, firsts, starts, slots, values);
}

bool narrow_kernel(const ForeignRows& rows, std::span<const double> origins, float limit, uint32_t* words,
                   size_t stride) {
  const NarrowedFloats d;
  const bool shifts = std::ranges::any_of(origins, [](double origin) { return origin != 0; });
  if (origins.size() < hn::Lanes(d)) {
    return rows.are_doubles ? narrow_rows<double, true>(OneFloat(), rows, origins, limit, words, stride)
                            : narrow_rows<float, true>(OneFloat(), rows, origins, limit, words, stride);
  }
  return rows.are_doubles ? narrow_rows<double, true>(d, rows, origins, limit, words, stride)
         : shifts         ? narrow_rows<float, true>(d, rows, origins, limit, words, stride)
                          : narrow_rows<float, false>(d, rows, origins, limit, words, stride);
}

SparseExtremes interleave_kernel(const SparseRows& rows, size_t fixed_words, uint32_t* words) {
  const size_t count = rows.starts.size() - 1;
  size_t safe = count;
  while (safe > 0 && rows.starts[safe] + kLanes > rows.starts[count]) --safe;
  SparseExtremes extremes{};
  if (rows.are_doubles) {
    interleave_rows<double>(NarrowedFloats(), rows, 0, safe, fixed_words, words, extremes);
    interleave_rows<double>(OneFloat(), rows, safe, count, fixed_words, words, extremes);
  } else {
    interleave_rows<float>(Floats(), rows, 0, safe, fixed_words, words, extremes);
    interleave_rows<float>(OneFloat(), rows, safe, count, fixed_words, words, extremes);
  }
  return extremes;
}

bool score_rows_kernel(const ForeignRows& rows, const PlainModel& model, float* scores) {
  if (rows.are_doubles)
    return (model.has_origins ? score_rows_of<double, true> : score_rows_of<double, false>)(rows, model, scores);
  return (model.has_origins ? score_rows_of<float, true> : score_rows_of<float, false>)(rows, model, scores);
}

/// Each lane of a row's sum is a row of `sums` here, and they are folded in halves as a vector's lanes are.
bool score_columns_kernel(std::span<const ForeignColumn> columns, size_t rows, const PlainModel& model, float* sums,
                          float* scores) {
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  auto largest = hn::Zero(Sizes());
  std::fill_n(sums, lanes * rows, 0);
  for (size_t j = 0; j < columns.size(); ++j) {
    float* lane = sums + j % lanes * rows;
    if (columns[j].are_doubles) {
      add_column<double, true>(columns[j].first, rows, model, j, largest, lane);
    } else if (model.origins[j] != 0) {
      add_column<float, true>(columns[j].first, rows, model, j, largest, lane);
    } else {
      add_column<float, false>(columns[j].first, rows, model, j, largest, lane);
    }
  }
  const auto intercept = hn::Set(d, model.weights[model.intercept]);
  float* lane = sums + model.intercept % lanes * rows;
  for (size_t r = 0; r < rows; r += lanes) hn::StoreU(hn::Add(hn::LoadU(d, lane + r), intercept), d, lane + r);
  for (size_t half = lanes / 2 * rows; half >= rows; half /= 2) {
    for (size_t i = 0; i < half; i += lanes)
      hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, sums + half + i)), d, sums + i);
  }
  std::copy_n(sums, rows, scores);
  return are_within(largest, model.limit);
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(gather_rows_kernel);
HWY_EXPORT(narrow_kernel);
HWY_EXPORT(interleave_kernel);
HWY_EXPORT(score_rows_kernel);
HWY_EXPORT(score_columns_kernel);

bool narrow(const ForeignRows& rows, std::span<const double> origins, float limit, uint32_t* words, size_t stride) {
  return HWY_DYNAMIC_DISPATCH(narrow_kernel)(rows, origins, limit, words, stride);
}
SparseExtremes interleave(const SparseRows& rows, size_t fixed_words, uint32_t* words) {
  return HWY_DYNAMIC_DISPATCH(interleave_kernel)(rows, fixed_words, words);
}
void gather_rows(const SparseMatrixView& matrix, std::span<const uint32_t> firsts, const uint32_t* starts,
                 uint32_t* slots, float* values) {
  HWY_DYNAMIC_DISPATCH(gather_rows_kernel)(matrix, firsts, starts, slots, values);
}
bool score_rows(const ForeignRows& rows, const PlainModel& model, float* scores) {
  return HWY_DYNAMIC_DISPATCH(score_rows_kernel)(rows, model, scores);
}
bool score_columns(std::span<const ForeignColumn> columns, size_t rows, const PlainModel& model, float* sums,
                   float* scores) {
  return rows == 0 || HWY_DYNAMIC_DISPATCH(score_columns_kernel)(columns, rows, model, sums, scores);
}

}  // namespace schuss::kernels
#endif
