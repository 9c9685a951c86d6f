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

}  // namespace

void standardise_kernel(Records records, const ColumnTransform& shared, std::span<const uint32_t> indicators,
                        float* rows, size_t stride) {
  const ColumnTransform t = shared;  // a copy, which the stores below cannot alias
  const Floats d;
  const size_t filled = (t.columns + indicators.size() + kLanes) / kLanes * kLanes;
  for (size_t r = 0; r < records.size(); ++r) {
    // Shuffled records lie anywhere, and another core has last read the rows that they overwrite.
    constexpr size_t kAhead = 12;
    const uint32_t* record = records[r];
    const uint32_t* later = records[HWY_MIN(r + kAhead, records.size() - 1)];
    for (size_t word = 0; word < HWY_MIN(t.first_word + t.columns, 64) + 15; word += 16)
      __builtin_prefetch(later + word);
    for (size_t word = 0; word < HWY_MIN(stride, 64); word += 16) __builtin_prefetch(rows + kAhead * stride + word, 1);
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

uint32_t largest_entry_kernel(Records records, size_t fixed_words) {
  const hn::RebindToUnsigned<Floats> d;
  auto largest = hn::Zero(d);
  for (const uint32_t* record : records) {
    const size_t count = record[fixed_words];
    const uint32_t* values = record + fixed_words + 1 + count;
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto sizes = hn::And(hn::LoadU(d, values + i), hn::Set(d, 0x7fffffff));
      largest =
          hn::Max(largest, i + hn::Lanes(d) <= count ? sizes : hn::IfThenElseZero(hn::FirstN(d, count - i), sizes));
    }
  }
  return hn::GetLane(hn::MaxOfLanes(d, largest));
}

size_t first_above_own_kernel(const uint32_t* slots, const uint32_t* floats, size_t count,
                              std::span<const uint32_t> bounds) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> d;
  const auto last = hn::Set(words, static_cast<uint32_t>(bounds.size() - 1));
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto bound =
        hn::GatherIndex(words, bounds.data(), hn::BitCast(d, hn::Min(hn::LoadU(words, slots + i), last)));
    const auto size = hn::BitCast(d, hn::Abs(load_numbers(Floats(), floats + i)));
    const auto above = hn::Gt(size, hn::BitCast(d, bound));
    if (!hn::AllFalse(d, above)) return HWY_MIN(count, i + hn::FindKnownFirstTrue(d, above));
  }
  return count;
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
HWY_EXPORT(first_above_own_kernel);
HWY_EXPORT(largest_entry_kernel);

uint32_t largest_entry(Records records, size_t fixed_words) {
  return HWY_DYNAMIC_DISPATCH(largest_entry_kernel)(records, fixed_words);
}
size_t first_above_own(const uint32_t* slots, const uint32_t* floats, size_t count, std::span<const uint32_t> bounds) {
  return HWY_DYNAMIC_DISPATCH(first_above_own_kernel)(slots, floats, count, bounds);
}

// A gather is slower than these loads where the factors are not in the nearest cache.
size_t scale_by_slot(const uint32_t* slots, std::span<float> values, std::span<const float> factors, float limit) {
  const size_t last = factors.size() - 1;
  const size_t count = values.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const float scaled = values[i] * factors[std::min<size_t>(slots[i], last)];
    if (std::abs(scaled) > limit) return i;
    values[i] = scaled;
  }
  return count;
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
