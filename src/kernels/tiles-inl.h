// Tiles of pieces of text, one piece to a 64-bit lane. Highway compiles this once a target.

#if defined(SCHUSS_KERNELS_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SCHUSS_KERNELS_TILES_INL_H
#undef SCHUSS_KERNELS_TILES_INL_H
#else
#define SCHUSS_KERNELS_TILES_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

inline constexpr size_t kTile = 64;

/// Each lane holds eight characters, the last in the highest byte.
using Words = hn::CappedTag<uint64_t, 8>;
using Word = hn::Vec<Words>;

HWY_INLINE uint64_t load_word(const void* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// From the cuts on both sides of each piece.
HWY_INLINE Word sizes_between(Word cuts) {
  const Words d;
  return hn::And(hn::Sub(hn::ShiftRight<32>(cuts), hn::Add(cuts, hn::Set(d, 1))), hn::Set(d, UINT32_MAX));
}

/// The first `bits` / 8 characters of each lane, up to all, and then zeros.
HWY_INLINE Word first_characters(Word text, Word bits) {
  const Word half = hn::ShiftRight<1>(bits);  // a shift by all 64 bits is not defined, but two by 32 are
  return hn::AndNot((hn::Set(Words(), ~uint64_t{0}) << half) << half, text);
}

/// Appends the position of each lane that is not zero, counted from `first`.
HWY_INLINE uint32_t* list_faults(Word faults, size_t first, uint32_t* next) {
  const Words d;
  const auto good = hn::Eq(faults, hn::Zero(d));
  if (HWY_LIKELY(hn::AllTrue(d, good))) return next;
  uint64_t bad = 0;
  hn::StoreMaskBits(d, hn::Not(good), reinterpret_cast<uint8_t*>(&bad));
  for (; bad != 0; bad &= bad - 1)
    *next++ = static_cast<uint32_t>(first) + static_cast<uint32_t>(std::countr_zero(bad));
  return next;
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
