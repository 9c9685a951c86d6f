#include "kernels/columns.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/columns.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

template <class D>
HWY_INLINE hn::Vec<D> load_numbers(D d, const uint32_t* words) {
  return hn::BitCast(d, hn::LoadU(hn::RebindToUnsigned<D>(), words));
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

}  // namespace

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

void standardise_kernel(Records records, const ColumnTransform& shared, std::span<const uint32_t> indicators,
                        float* rows, size_t stride) {
  const ColumnTransform t = shared;  // a copy, which the stores below cannot alias
  const Floats d;
  const size_t filled = (t.columns + indicators.size() + kLanes) / kLanes * kLanes;
  for (const uint32_t* record : records) {
    size_t j = 0;
    for (; j < t.columns; j += hn::Lanes(d)) {
      const FloatVector x = load_numbers(d, record + t.first_word + j);
      const FloatVector held = hn::Clamp(x, hn::LoadU(d, t.low + j), hn::LoadU(d, t.high + j));
      const FloatVector z = hn::Mul(hn::Sub(held, hn::LoadU(d, t.centre + j)), hn::LoadU(d, t.factor + j));
      hn::StoreU(hn::IfThenElseZero(hn::Eq(x, x), z), d, rows + j);
    }
    for (; j < filled; j += hn::Lanes(d)) {
      hn::StoreU(hn::Zero(d), d, rows + j);
      __asm__("");  // or the compiler calls memset for a vector or two
    }
    float* flag = rows + t.columns;
    for (const uint32_t column : indicators) {
      const bool is_nan = (record[t.first_word + column] << 1) > 0xff000000;
      const uint32_t bits = is_nan ? std::bit_cast<uint32_t>(1.0F) : 0;  // as integers, so that it takes no branch
      std::memcpy(flag++, &bits, sizeof bits);
    }
    *flag = 1;
    rows += stride;
  }
}

void add_ramps_kernel(Records records, const Ramps& shared, float* rows, size_t stride) {
  const Ramps ramps = shared;
  const Floats d;
  for (const uint32_t* record : records) {
    // Whole vectors spill over the end of each group. The next group mends that, and this mends the next row.
    const FloatVector next_row = hn::LoadU(d, rows + stride);
    float* out = rows + ramps.first_column;
    size_t first = 0;
    for (const Ramps::Group group : ramps.groups) {
      const FloatVector x = hn::Set(d, std::bit_cast<float>(record[ramps.first_word + group.number]));
      for (size_t i = first; i < first + group.ramps; i += hn::Lanes(d)) {
        const FloatVector rise = hn::Mul(hn::Sub(x, hn::LoadU(d, ramps.start + i)), hn::LoadU(d, ramps.steepness + i));
        const FloatVector ramp = hn::Sub(hn::Clamp(rise, hn::Zero(d), hn::Set(d, 1)), hn::LoadU(d, ramps.mean + i));
        hn::StoreU(hn::IfThenElseZero(hn::Eq(x, x), ramp), d, out + i);
      }
      first += group.ramps;
    }
    hn::StoreU(hn::Zero(d), d, out + first);
    out[first] = 1;
    rows += stride;
    hn::StoreU(next_row, d, rows);
  }
}

size_t first_beyond_kernel(const float* values, size_t count, float limit) {
  const Floats d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto beyond = hn::Gt(hn::Abs(hn::LoadU(d, values + i)), hn::Set(d, limit));
    if (!hn::AllFalse(d, beyond)) return HWY_MIN(count, i + hn::FindKnownFirstTrue(d, beyond));
  }
  return count;
}

size_t scale_by_slot_kernel(const uint32_t* slots, std::span<float> values, std::span<const float> factors,
                            float limit) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> words;
  const auto last = static_cast<uint32_t>(factors.size() - 1);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    const auto index =
        hn::BitCast(hn::RebindToSigned<Floats>(), hn::Min(hn::LoadU(words, slots + i), hn::Set(words, last)));
    const FloatVector scaled = hn::Mul(hn::LoadU(d, &values[i]), hn::GatherIndex(d, factors.data(), index));
    if (!hn::AllFalse(d, hn::Gt(hn::Abs(scaled), hn::Set(d, limit)))) break;
    hn::StoreU(scaled, d, &values[i]);
  }
  for (; i < values.size(); ++i) {
    const float scaled = values[i] * factors[HWY_MIN(slots[i], last)];
    if (std::abs(scaled) > limit) break;
    values[i] = scaled;
  }
  return i;
}

void add_to_sums_kernel(Records records, size_t first_word, size_t columns, const float* weights,
                        const ColumnSums& sums) {
  using Doubles = hn::CappedTag<double, kLanes>;
  const Doubles d;
  const hn::Rebind<float, Doubles> single;
  for (size_t j = 0; j < columns; j += hn::Lanes(d)) {
    auto total = hn::LoadU(d, sums.weight + j);
    auto sum = hn::LoadU(d, sums.sum + j);
    auto squares = hn::LoadU(d, sums.squares + j);
    auto low = hn::LoadU(d, sums.low + j);
    auto high = hn::LoadU(d, sums.high + j);
    for (size_t r = 0; r < records.size(); ++r) {
      const auto raw = hn::PromoteTo(d, load_numbers(single, records[r] + first_word + j));
      const auto present = hn::Eq(raw, raw);
      const auto x = hn::IfThenElseZero(present, raw);
      const auto weight = hn::IfThenElseZero(present, hn::Set(d, weights != nullptr ? weights[r] : 1.0F));
      total = hn::Add(total, weight);
      sum = hn::MulAdd(weight, x, sum);
      squares = hn::MulAdd(hn::Mul(weight, x), x, squares);
      low = hn::Min(low, hn::IfThenElse(present, x, hn::Inf(d)));
      high = hn::Max(high, hn::IfThenElse(present, x, hn::Neg(hn::Inf(d))));
    }
    hn::StoreU(total, d, sums.weight + j);
    hn::StoreU(sum, d, sums.sum + j);
    hn::StoreU(squares, d, sums.squares + j);
    hn::StoreU(low, d, sums.low + j);
    hn::StoreU(high, d, sums.high + j);
  }
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(standardise_kernel);
HWY_EXPORT(add_ramps_kernel);
HWY_EXPORT(first_beyond_kernel);
HWY_EXPORT(add_to_sums_kernel);
HWY_EXPORT(scale_by_slot_kernel);
HWY_EXPORT(narrow_kernel);
HWY_EXPORT(interleave_kernel);

bool narrow(const ForeignRows& rows, std::span<const double> origins, float limit, uint32_t* words, size_t stride) {
  return HWY_DYNAMIC_DISPATCH(narrow_kernel)(rows, origins, limit, words, stride);
}
SparseExtremes interleave(const SparseRows& rows, size_t fixed_words, uint32_t* words) {
  return HWY_DYNAMIC_DISPATCH(interleave_kernel)(rows, fixed_words, words);
}

size_t scale_by_slot(const uint32_t* slots, std::span<float> values, std::span<const float> factors, float limit) {
  return HWY_DYNAMIC_DISPATCH(scale_by_slot_kernel)(slots, values, factors, limit);
}

void standardise(Records records, const ColumnTransform& transform, std::span<const uint32_t> indicators, float* rows,
                 size_t stride) {
  HWY_DYNAMIC_DISPATCH(standardise_kernel)(records, transform, indicators, rows, stride);
}
void add_ramps(Records records, const Ramps& ramps, float* rows, size_t stride) {
  HWY_DYNAMIC_DISPATCH(add_ramps_kernel)(records, ramps, rows, stride);
}
size_t first_beyond(const float* values, size_t count, float limit) {
  return HWY_DYNAMIC_DISPATCH(first_beyond_kernel)(values, count, limit);
}
void add_to_sums(Records records, size_t first_word, size_t columns, const float* weights, const ColumnSums& sums) {
  HWY_DYNAMIC_DISPATCH(add_to_sums_kernel)(records, first_word, columns, weights, sums);
}

}  // namespace schuss::kernels
#endif
