#include "kernels/decimals.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/decimals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR || !HWY_HAVE_FLOAT64
// A single lane cannot be seen as eight bytes, so the general parser takes everything.
size_t parse_decimals_kernel(const Pieces& pieces, char /*point*/, double /*origin*/, float* values, uint32_t* others) {
  size_t count = 0;
  for (size_t i = 0; i < pieces.count; ++i) {
    values[i] = std::numeric_limits<float>::quiet_NaN();
    if (!pieces[i].empty()) others[count++] = static_cast<uint32_t>(i);
  }
  return count;
}

void parse_indices_kernel(const Pieces& pieces, uint32_t* indices) { std::fill_n(indices, pieces.count, kNoIndex); }
#else
namespace {

constexpr size_t kTile = 64;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Each 64-bit lane holds the last eight characters of one number, the last character in the highest byte.
using Words = hn::CappedTag<uint64_t, 8>;
using Word = hn::Vec<Words>;
using Reals = hn::Rebind<double, Words>;
using Real = hn::Vec<Reals>;

/// The number that the eight digits of each lane spell: pairs, then fours, then all eight.
HWY_INLINE Word integer_of(Word digits) {
  const Words d;
  const hn::Repartition<uint16_t, Words> u16;
  const hn::Repartition<int16_t, Words> i16;
  const hn::Repartition<uint32_t, Words> u32;
  const hn::Repartition<int32_t, Words> i32;
  uint16_t pair_factor = 10 * 256 + 1;
  __asm__("" : "+r"(pair_factor));  // GCC would turn a product with a known constant into four instructions
  const auto pairs = hn::ShiftRight<8>(hn::Mul(hn::BitCast(u16, digits), hn::Set(u16, pair_factor)));
  auto odd = hn::Zero(i32);
  const auto even = hn::ReorderWidenMulAccumulate(i32, hn::BitCast(i16, pairs),
                                                  hn::BitCast(i16, hn::Set(i32, 65536 + 100)), hn::Zero(i32), odd);
  const auto fours = hn::BitCast(u32, hn::RearrangeToOddPlusEven(even, odd));
  return hn::Add(hn::MulEven(fours, hn::Set(u32, 10000)), hn::ShiftRight<32>(hn::BitCast(d, fours)));
}

HWY_INLINE Real from_digits(Word digits) {
  const Real two_52 = hn::Set(Reals(), 0x1p52);  // its mantissa holds an integer as it is
  return hn::Sub(hn::Or(hn::BitCast(Reals(), integer_of(digits)), two_52), two_52);
}

/// The last `bits` / 8 characters of each lane, with '0' to '9' as 0 to 9, after zeros.
HWY_INLINE Word digit_codes(Word text, Word bits) {
  const Words d;
  const Word half = hn::ShiftRight<1>(bits);  // a shift by all 64 bits is not defined, but two by 32 are
  const Word unused = (hn::Set(d, ~uint64_t{0}) >> half) >> half;
  return hn::AndNot(unused, hn::Xor(text, hn::Set(d, 0x3030303030303030)));
}

struct Digits {
  Real integer;  ///< With the point left out.
  Real power;    ///< 10 ^ (digits after the point), or 0 without a point.
  Word points;   ///< A 1 in each byte that is a point.
  Word faults;   ///< Not zero where a character is no digit or a point comes twice.
};

/// Reads the last `bits` / 8 characters of each lane.
HWY_INLINE Digits read_digits(Word text, Word bits, char point) {
  const Words d;
  const hn::Repartition<uint8_t, Words> u8;
  const Word one = hn::Set(d, 1);
  const auto codes = hn::BitCast(u8, digit_codes(text, bits));
  const auto is_point = hn::Eq(codes, hn::Set(u8, static_cast<uint8_t>(point ^ '0')));
  const auto digits8 = hn::IfThenZeroElse(is_point, codes);
  const Word digits = hn::BitCast(d, digits8);
  const Word points = hn::BitCast(d, hn::IfThenElseZero(is_point, hn::Set(u8, 1)));
  const Word below = hn::Sub(points, one);
  const Word before_point = hn::IfThenZeroElse(hn::Eq(points, hn::Zero(d)), below);
  const Word closed_up = hn::Or(hn::ShiftLeft<8>(hn::And(digits, before_point)), hn::AndNot(before_point, digits));
  const Word above_nine = hn::BitCast(d, hn::SaturatedSub(digits8, hn::Set(u8, 9)));
  // Read as digits, the point's own flag is the power of ten to divide by.
  return {from_digits(closed_up), from_digits(points), points, hn::Or(above_nine, hn::And(points, below))};
}

/// Scalar code only copies the pieces here. All arithmetic on them is done in vectors.
struct Tile {
  HWY_ALIGN uint64_t first[kTile];    ///< The first eight characters, for the sign.
  HWY_ALIGN uint64_t last[kTile];     ///< The last eight.
  HWY_ALIGN uint64_t earlier[kTile];  ///< The eight before those.
  HWY_ALIGN uint64_t bounds[kTile];   ///< The cuts on both sides.
};

HWY_INLINE uint64_t load_word(const void* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <bool kPadded, bool kSigned>
HWY_INLINE void gather(const Pieces pieces, size_t first, size_t count, Tile& tile) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const int32_t* cuts = pieces.cuts + pieces.picks[first + i];
    int32_t trimmed[2];
    if constexpr (kPadded) {
      const std::string_view piece = Pieces::unwrap(pieces.raw(first + i));
      trimmed[0] = static_cast<int32_t>(piece.data() - pieces.text - 1);
      trimmed[1] = static_cast<int32_t>(piece.data() + piece.size() - pieces.text);
      cuts = trimmed;
    }
    const char* start = pieces.text + cuts[0] + 1;
    const char* end = pieces.text + cuts[1];
    tile.bounds[i] = load_word(cuts);
    tile.last[i] = load_word(end - 8);
    if constexpr (kSigned) tile.first[i] = load_word(start);
  }
  for (size_t i = count; i % 8 != 0; ++i) {
    tile.first[i] = tile.last[i] = tile.earlier[i] = 0;
    tile.bounds[i] = uint64_t{1} << 32;
  }
}

HWY_INLINE Word sizes_between(Word cuts) {
  const Words d;
  return hn::And(hn::Sub(hn::ShiftRight<32>(cuts), hn::Add(cuts, hn::Set(d, 1))), hn::Set(d, UINT32_MAX));
}

/// Writes the characters after each sign, with the sign in the top bit.
/// Returns whether some piece is longer than eight characters after its sign, and then fills in `earlier`.
HWY_INLINE bool take_signs(const char* text, size_t count, Tile& tile, uint64_t* signed_sizes) {
  const Words d;
  Word longest = hn::Zero(d);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    // An empty piece shows its delimiter in place of a first character.
    const auto is_minus = hn::Eq(hn::And(hn::Load(d, tile.first + i), hn::Set(d, 0xff)), hn::Set(d, '-'));
    const Word minus = hn::VecFromMask(d, is_minus);
    const Word size = hn::Add(sizes_between(hn::Load(d, tile.bounds + i)), minus);
    hn::Store(hn::Or(size, hn::ShiftLeft<63>(minus)), d, signed_sizes + i);
    longest = hn::Or(longest, hn::Add(size, hn::Set(d, 7)));
  }
  if (hn::AllTrue(d, hn::Eq(hn::ShiftRight<4>(longest), hn::Zero(d)))) return false;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    uint64_t word = load_word(text + (tile.bounds[i] >> 32) - 16);
    __asm__("" : "+r"(word));  // packing the words into a vector is slower than storing them
    tile.earlier[i] = word;
  }
  return true;
}

template <bool kLong>
HWY_INLINE uint32_t* convert(const Tile& tile, const uint64_t* signed_sizes, size_t first, size_t count, char point,
                             double origin, float* values, uint32_t* others) {
  const Words d;
  const Reals real;
  const hn::Repartition<uint32_t, Words> u32;
  const Word zero = hn::Zero(d);
  const Real one = hn::Set(real, 1);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Word signed_size = hn::Load(d, signed_sizes + i);
    const Word bits = hn::ShiftLeft<3>(signed_size);
    const auto at_most_64 = [&](Word x)
                                HWY_ATTR { return hn::BitCast(d, hn::Min(hn::BitCast(u32, x), hn::Set(u32, 64))); };
    const Word last_bits = kLong ? at_most_64(bits) : bits;
    Digits number = read_digits(hn::Load(d, tile.last + i), last_bits, point);
    // A point or a sign with no digit is not a number.
    const auto lone_point = hn::Eq(hn::Or(bits, number.points), hn::Set(d, (uint64_t{1} << 56) + 8));
    number.faults =
        hn::Or(number.faults, hn::VecFromMask(d, hn::Or(lone_point, hn::Eq(signed_size, hn::Set(d, kSignBit)))));
    if constexpr (kLong) {
      const Word rest = hn::Sub(bits, last_bits);
      const Digits high = read_digits(hn::Load(d, tile.earlier + i), at_most_64(rest), point);
      const auto point_is_high = hn::Eq(number.points, zero);
      const Real shift = hn::IfThenElse(hn::RebindMask(real, point_is_high), hn::Set(real, 1e8), hn::Set(real, 1e7));
      number.integer = hn::MulAdd(high.integer, shift, number.integer);
      number.power = hn::MulAdd(high.power, shift, number.power);
      const auto inexact = hn::RebindMask(d, hn::Ge(number.integer, hn::Set(real, 0x1p53)));
      number.faults = hn::Or3(hn::Or(number.faults, high.faults), hn::IfThenZeroElse(point_is_high, high.points),
                              hn::Or(hn::Xor(rest, at_most_64(rest)), hn::VecFromMask(d, inexact)));
    }
    // Both operands are exact, so the quotient is rounded once.
    const Real size = hn::Div(number.integer, hn::Max(number.power, one));
    const Real value = hn::Or(size, hn::BitCast(real, hn::And(signed_size, hn::Set(d, kSignBit))));
    const Real not_a_number = hn::BitCast(real, hn::VecFromMask(d, hn::Eq(bits, zero)));
    const hn::Rebind<float, Words> single;
    hn::StoreU(hn::DemoteTo(single, hn::Or(hn::Sub(value, hn::Set(real, origin)), not_a_number)), single,
               values + first + i);

    const auto good = hn::Eq(number.faults, zero);
    if (HWY_LIKELY(hn::AllTrue(d, good))) continue;
    uint64_t bad = 0;
    hn::StoreMaskBits(d, hn::Not(good), reinterpret_cast<uint8_t*>(&bad));
    for (; bad != 0; bad &= bad - 1)
      *others++ = static_cast<uint32_t>(first + i) + static_cast<uint32_t>(std::countr_zero(bad));
  }
  return others;
}

}  // namespace

size_t parse_decimals_kernel(const Pieces& pieces, char point, double origin, float* values, uint32_t* others) {
  Tile tile;
  HWY_ALIGN uint64_t signed_sizes[kTile];
  uint32_t* next = others;
  for (size_t first = 0; first < pieces.count; first += kTile) {
    const size_t count = HWY_MIN(kTile, pieces.count - first);
    pieces.padded ? gather<true, true>(pieces, first, count, tile) : gather<false, true>(pieces, first, count, tile);
    next = take_signs(pieces.text, count, tile, signed_sizes)
               ? convert<true>(tile, signed_sizes, first, count, point, origin, values, next)
               : convert<false>(tile, signed_sizes, first, count, point, origin, values, next);
  }
  return static_cast<size_t>(next - others);
}

void parse_indices_kernel(const Pieces& pieces, uint32_t* indices) {
  const Words d;
  const hn::Repartition<uint8_t, Words> u8;
  const hn::Rebind<uint32_t, Words> narrow;
  Tile tile;
  for (size_t first = 0; first < pieces.count; first += kTile) {
    const size_t count = HWY_MIN(kTile, pieces.count - first);
    gather<false, false>(pieces, first, count, tile);
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const Word size = sizes_between(hn::Load(d, tile.bounds + i));
      const Word digits = digit_codes(hn::Load(d, tile.last + i), hn::ShiftLeft<3>(hn::And(size, hn::Set(d, 7))));
      const Word above_nine = hn::BitCast(d, hn::SaturatedSub(hn::BitCast(u8, digits), hn::Set(u8, 9)));
      const Word faults = hn::Or3(above_nine, hn::ShiftRight<3>(size), hn::VecFromMask(d, hn::Eq(size, hn::Zero(d))));
      const Word index = hn::IfThenElse(hn::Eq(faults, hn::Zero(d)), integer_of(digits), hn::Set(d, kNoIndex));
      hn::StoreU(hn::TruncateTo(narrow, index), narrow, indices + first + i);
    }
  }
}
#endif

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(parse_decimals_kernel);
HWY_EXPORT(parse_indices_kernel);

void parse_indices(const Pieces& pieces, uint32_t* indices) {
  HWY_DYNAMIC_DISPATCH(parse_indices_kernel)(pieces, indices);
}

size_t parse_decimals(const Pieces& pieces, char point, double origin, float* values, uint32_t* others) {
  return HWY_DYNAMIC_DISPATCH(parse_decimals_kernel)(pieces, point, origin, values, others);
}

}  // namespace schuss::kernels
#endif
