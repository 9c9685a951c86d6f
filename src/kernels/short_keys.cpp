#include "kernels/short_keys.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/short_keys.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
// A single lane cannot be seen as eight bytes.
size_t key_short_pieces_kernel(const Pieces& pieces, uint64_t /*seed*/, uint64_t /*factor*/, uint64_t* /*keys*/,
                               uint32_t* others) {
  std::iota(others, others + pieces.count, 0);
  return pieces.count;
}
#else
namespace {

/// The 128-bit product comes from four products of 32-bit halves.
HWY_INLINE Word folded_product(Word a, Word b) {
  const hn::Repartition<uint32_t, Words> u32;
  const auto times = [&](Word x, Word y) HWY_ATTR { return hn::MulEven(hn::BitCast(u32, x), hn::BitCast(u32, y)); };
  const auto upper = [](Word x) HWY_ATTR { return hn::ShiftRight<32>(x); };
  const auto lower = [](Word x) HWY_ATTR { return hn::And(x, hn::Set(Words(), UINT32_MAX)); };
  const Word low = times(a, b);
  const Word inner = hn::Add(times(upper(a), b), upper(low));
  const Word middle = hn::Add(times(a, upper(b)), lower(inner));
  const Word high = hn::Add(hn::Add(times(upper(a), upper(b)), upper(inner)), upper(middle));
  return hn::Xor(hn::Or(hn::ShiftLeft<32>(middle), lower(low)), high);
}

}  // namespace

size_t key_short_pieces_kernel(const Pieces& given, uint64_t seed, uint64_t factor, uint64_t* keys, uint32_t* others) {
  const Pieces pieces = given;  // which the stores cannot alias
  const Words d;
  const hn::Repartition<uint8_t, Words> u8;
  const hn::Repartition<uint32_t, Words> u32;
  HWY_ALIGN uint64_t bounds[kTile];
  HWY_ALIGN uint64_t starts[kTile];
  uint32_t* next = others;
  for (size_t first = 0; first < pieces.count; first += kTile) {
    const size_t count = HWY_MIN(kTile, pieces.count - first);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const int32_t* cuts = pieces.cuts + pieces.picks[first + i];
      bounds[i] = load_word(cuts);
      starts[i] = load_word(pieces.text + cuts[0] + 1);
    }
    for (size_t i = count; i % 8 != 0; ++i) starts[i] = bounds[i] = uint64_t{1} << 32;
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const Word whole_size = sizes_between(hn::Load(d, bounds + i));
      const Word size = hn::BitCast(d, hn::Min(hn::BitCast(u32, whole_size), hn::Set(u32, 8)));
      const Word text = first_characters(hn::Load(d, starts + i), hn::ShiftLeft<3>(size));
      hn::StoreU(folded_product(hn::Xor(text, hn::Set(d, seed)), hn::Set(d, factor)), d, keys + first + i);

      const auto bytes = hn::BitCast(u8, text);
      const Word points = hn::BitCast(d, hn::VecFromMask(u8, hn::Eq(bytes, hn::Set(u8, '.'))));
      const Word no_digits = hn::BitCast(d, hn::SaturatedSub(hn::Xor(bytes, hn::Set(u8, '0')), hn::Set(u8, 9)));
      constexpr uint64_t kShortSizes = 0b111110;
      const Word is_short = hn::And(hn::Set(d, kShortSizes) >> size, hn::Set(d, 1));
      const Word short_word = hn::And(hn::Sub(hn::ShiftLeft<8>(is_short), is_short), no_digits);
      next = list_faults(hn::Or3(hn::Xor(whole_size, size), points, short_word), first + i, next);
    }
  }
  return static_cast<size_t>(next - others);
}
#endif

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(key_short_pieces_kernel);

size_t key_short_pieces(const Pieces& pieces, uint64_t seed, uint64_t factor, uint64_t* keys, uint32_t* others) {
  return HWY_DYNAMIC_DISPATCH(key_short_pieces_kernel)(pieces, seed, factor, keys, others);
}

}  // namespace schuss::kernels
#endif
