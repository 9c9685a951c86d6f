#include "kernels/decimals.h"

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
#else
namespace {

constexpr size_t kTile = 128;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Each 64-bit lane holds the last eight characters of one number, the last character in the highest byte.
using Words = hn::CappedTag<uint64_t, 8>;
using Word = hn::Vec<Words>;
using Reals = hn::Rebind<double, Words>;
using Real = hn::Vec<Reals>;

/// The number that the eight digits of each lane spell: pairs, then fours, then all eight.
HWY_INLINE Real from_digits(Word digits) {
  const Words d;
  const hn::Repartition<uint16_t, Words> u16;
  const hn::Repartition<int16_t, Words> i16;
  const hn::Repartition<uint32_t, Words> u32;
  const hn::Repartition<int32_t, Words> i32;
  const auto pairs = hn::ShiftRight<8>(hn::Mul(hn::BitCast(u16, digits), hn::Set(u16, 10 * 256 + 1)));
  auto odd = hn::Zero(i32);
  const auto even = hn::ReorderWidenMulAccumulate(i32, hn::BitCast(i16, pairs),
                                                  hn::BitCast(i16, hn::Set(i32, 65536 + 100)), hn::Zero(i32), odd);
  const auto fours = hn::BitCast(u32, hn::RearrangeToOddPlusEven(even, odd));
  const Word eight = hn::Add(hn::MulEven(fours, hn::Set(u32, 10000)), hn::ShiftRight<32>(hn::BitCast(d, fours)));
  const Real two_52 = hn::Set(Reals(), 0x1p52);  // its mantissa holds an integer as it is
  return hn::Sub(hn::Or(hn::BitCast(Reals(), eight), two_52), two_52);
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
  const Word half = hn::ShiftRight<1>(bits);  // a shift by all 64 bits is not defined, but two by 32 are
  const Word unused = (hn::Set(d, ~uint64_t{0}) >> half) >> half;
  const auto codes = hn::BitCast(u8, hn::AndNot(unused, hn::Xor(text, hn::BitCast(d, hn::Set(u8, '0')))));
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

struct Tile {
  HWY_ALIGN uint64_t last[kTile];     ///< The last eight characters.
  HWY_ALIGN uint64_t earlier[kTile];  ///< The eight before them.
  HWY_ALIGN uint64_t sizes[kTile];    ///< The characters after the sign, and the sign in the top bit.
};

/// Returns whether some piece needs `earlier`.
template <bool kPadded>
HWY_INLINE bool gather(const Pieces pieces, size_t first, size_t count, Tile& tile) {
  uint64_t longest = 0;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view piece = kPadded ? Pieces::unwrap(pieces.raw(first + i)) : pieces.raw(first + i);
    const uint64_t negative = *piece.data() == '-' ? 1 : 0;  // an empty piece shows its delimiter
    const uint64_t size = piece.size() - negative;
    std::memcpy(&tile.last[i], piece.data() + piece.size() - 8, 8);
    std::memcpy(&tile.earlier[i], piece.data() + piece.size() - 16, 8);
    tile.sizes[i] = size | (negative << 63);
    longest |= size + 7;
  }
  for (size_t i = count; i % 8 != 0; ++i) tile.last[i] = tile.earlier[i] = tile.sizes[i] = 0;
  return longest >= 16;
}

template <bool kLong>
HWY_INLINE uint32_t* convert(const Tile& tile, size_t first, size_t count, char point, double origin, float* values,
                             uint32_t* others) {
  const Words d;
  const Reals real;
  const hn::Repartition<uint32_t, Words> u32;
  const Word zero = hn::Zero(d);
  const Real one = hn::Set(real, 1);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Word signed_size = hn::Load(d, tile.sizes + i);
    const Word bits = hn::ShiftLeft<3>(signed_size);
    const auto at_most_64 = [&](Word x)
                                HWY_ATTR { return hn::BitCast(d, hn::Min(hn::BitCast(u32, x), hn::Set(u32, 64))); };
    const Word last_bits = kLong ? at_most_64(bits) : bits;
    Digits number = read_digits(hn::Load(d, tile.last + i), last_bits, point);
    // A point or a sign with no digit is not a number.
    const auto lone_point = hn::And(hn::Eq(bits, hn::Set(d, 8)), hn::Eq(number.points, hn::Set(d, uint64_t{1} << 56)));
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
    const Real result =
        hn::IfThenElse(hn::RebindMask(real, hn::Eq(bits, zero)), hn::NaN(real), hn::Sub(value, hn::Set(real, origin)));
    const hn::Rebind<float, Words> single;
    hn::StoreU(hn::DemoteTo(single, result), single, values + first + i);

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
  uint32_t* next = others;
  for (size_t first = 0; first < pieces.count; first += kTile) {
    const size_t count = HWY_MIN(kTile, pieces.count - first);
    const bool is_long =
        pieces.padded ? gather<true>(pieces, first, count, tile) : gather<false>(pieces, first, count, tile);
    next = is_long ? convert<true>(tile, first, count, point, origin, values, next)
                   : convert<false>(tile, first, count, point, origin, values, next);
  }
  return static_cast<size_t>(next - others);
}
#endif

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(parse_decimals_kernel);

size_t parse_decimals(const Pieces& pieces, char point, double origin, float* values, uint32_t* others) {
  return HWY_DYNAMIC_DISPATCH(parse_decimals_kernel)(pieces, point, origin, values, others);
}

}  // namespace schuss::kernels
#endif
