#include "kernels/decimals.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/decimals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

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

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr uint64_t kZeros = 0x3030303030303030;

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
  return hn::AndNot(unused, hn::Xor(text, hn::Set(d, kZeros)));
}

HWY_INLINE Word above_nine(Word codes) {
  const hn::Repartition<uint8_t, Words> u8;
  return hn::BitCast(Words(), hn::SaturatedSub(hn::BitCast(u8, codes), hn::Set(u8, 9)));
}

HWY_INLINE Word at_most_64(Word small) {
  const hn::Repartition<uint32_t, Words> u32;
  return hn::BitCast(Words(), hn::Min(hn::BitCast(u32, small), hn::Set(u32, 64)));
}

struct Digits {
  Real integer;  ///< With the point left out.
  Real power;    ///< 10 ^ (digits after the point), or 0 without a point.
  Word points;   ///< A 1 in each byte that is a point.
  Word faults;   ///< Not zero where a character is no digit or a point comes twice.
};

HWY_INLINE Digits read_digits(Word text_codes, char point) {
  const Words d;
  const hn::Repartition<uint8_t, Words> u8;
  const Word one = hn::Set(d, 1);
  const auto codes = hn::BitCast(u8, text_codes);
  const auto is_point = hn::Eq(codes, hn::Set(u8, static_cast<uint8_t>(point ^ '0')));
  const Word digits = hn::BitCast(d, hn::IfThenZeroElse(is_point, codes));
  const Word points = hn::BitCast(d, hn::IfThenElseZero(is_point, hn::Set(u8, 1)));
  const Word below = hn::Sub(points, one);
  const Word before_point = hn::IfThenZeroElse(hn::Eq(points, hn::Zero(d)), below);
  const Word closed_up = hn::Or(hn::ShiftLeft<8>(hn::And(digits, before_point)), hn::AndNot(before_point, digits));
  // Read as digits, the point's own flag is the power of ten to divide by.
  return {from_digits(closed_up), from_digits(points), points, hn::Or(above_nine(digits), hn::And(points, below))};
}

/// Sixteen characters.
HWY_INLINE Digits joined(const Digits& high, const Digits& low) {
  const Reals real;
  const auto point_is_high = hn::Eq(low.points, hn::Zero(Words()));
  const Real shift = hn::IfThenElse(hn::RebindMask(real, point_is_high), hn::Set(real, 1e8), hn::Set(real, 1e7));
  return {hn::MulAdd(high.integer, shift, low.integer), hn::MulAdd(high.power, shift, low.power),
          hn::Or(high.points, low.points),
          hn::Or3(low.faults, high.faults, hn::IfThenZeroElse(point_is_high, high.points))};
}

/// Scalar code only copies the pieces here. All arithmetic on them is done in vectors.
struct Tile {
  HWY_ALIGN uint64_t first[kTile];    ///< The first eight characters, for the sign.
  HWY_ALIGN uint64_t last[kTile];     ///< The last eight.
  HWY_ALIGN uint64_t earlier[kTile];  ///< The eight before those.
  HWY_ALIGN uint64_t bounds[kTile];   ///< The cuts on both sides.
};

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
  const Word zero = hn::Zero(d);
  HWY_ALIGN double integers[kTile];
  HWY_ALIGN double powers[kTile];
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Word signed_size = hn::Load(d, signed_sizes + i);
    const Word bits = hn::ShiftLeft<3>(signed_size);
    const Word last_bits = kLong ? at_most_64(bits) : bits;
    Digits number = read_digits(digit_codes(hn::Load(d, tile.last + i), last_bits), point);
    // A point or a sign with no digit is not a number.
    const auto lone_point = hn::Eq(hn::Or(bits, number.points), hn::Set(d, (uint64_t{1} << 56) + 8));
    number.faults =
        hn::Or(number.faults, hn::VecFromMask(d, hn::Or(lone_point, hn::Eq(signed_size, hn::Set(d, kSignBit)))));
    if constexpr (kLong) {
      const Word rest = hn::Sub(bits, last_bits);
      const Digits high = read_digits(digit_codes(hn::Load(d, tile.earlier + i), at_most_64(rest)), point);
      number = joined(high, number);
      const auto inexact = hn::RebindMask(d, hn::Ge(number.integer, hn::Set(real, 0x1p53)));
      number.faults = hn::Or3(number.faults, hn::Xor(rest, at_most_64(rest)), hn::VecFromMask(d, inexact));
    }
    hn::Store(number.integer, real, integers + i);
    hn::Store(number.power, real, powers + i);
    others = list_faults(number.faults, first + i, others);
  }
  // In one loop, the chain of steps would be too long for the processor to overlap its turns.
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Word signed_size = hn::Load(d, signed_sizes + i);
    // Both operands are exact, so the quotient is rounded once.
    const Real size = hn::Div(hn::Load(real, integers + i), hn::Max(hn::Load(real, powers + i), hn::Set(real, 1)));
    const Real value = hn::Or(size, hn::BitCast(real, hn::And(signed_size, hn::Set(d, kSignBit))));
    const Real not_a_number = hn::BitCast(real, hn::VecFromMask(d, hn::Eq(signed_size, zero)));
    const hn::Rebind<float, Words> single;
    hn::StoreU(hn::DemoteTo(single, hn::Or(hn::Sub(value, hn::Set(real, origin)), not_a_number)), single,
               values + first + i);
  }
  return others;
}

// The rest, with exponents or many digits, cannot be converted exactly in doubles. But their first 16 characters bound
// them so tightly that both bounds nearly always round to the same float, which then is the answer.

constexpr int64_t kFarthestPower = 64;
constexpr auto kPowersOfTen = [] {  // each within 2^-53 or so, as a long double has eleven bits to spare
  std::array<double, 2 * kFarthestPower> powers{};
  long double power = 1;
  for (size_t k = 0; k <= kFarthestPower; ++k, power *= 10) {
    powers[kFarthestPower - k] = static_cast<double>(1 / power);
    if (k < kFarthestPower) powers[kFarthestPower + k] = static_cast<double>(power);
  }
  return powers;
}();

struct LongTile {
  HWY_ALIGN uint64_t words[3][kTile];  ///< The first characters after the sign.
  HWY_ALIGN uint64_t last[kTile];
  HWY_ALIGN uint64_t signed_sizes[kTile];

  HWY_INLINE void put(size_t i, std::string_view piece) {
    const uint64_t minus = static_cast<uint64_t>(*piece.data() == '-') & static_cast<uint64_t>(!piece.empty());
    for (size_t k = 0; k < 3; ++k) words[k][i] = load_word(piece.data() + minus + 8 * k);
    last[i] = load_word(piece.data() + piece.size() - 8);
    signed_sizes[i] = HWY_MIN(piece.size() - minus, uint64_t{63}) | minus << 63;
  }
};

struct Exponent {
  Word value;  ///< In two's complement.
  Word size;   ///< With its letter and its sign.
  Word faults;
};

/// From the digit codes of the last eight characters.
HWY_INLINE Exponent read_exponent(Word codes) {
  const Words d;
  const hn::Repartition<uint8_t, Words> u8;
  const auto bytes_of = [&](Word text, char character) HWY_ATTR {
    const auto code = hn::Set(u8, static_cast<uint8_t>(character ^ '0'));
    return hn::BitCast(d, hn::VecFromMask(u8, hn::Eq(hn::BitCast(u8, text), code)));
  };
  const Word zero = hn::Zero(d);
  const Word ones = hn::Set(d, 0x0101010101010101);
  const Word letter = bytes_of(hn::Or(codes, hn::Set(d, 0x2020202020202020)), 'E');  // e too
  const Word mark = hn::And(letter, ones);
  const Word whole = hn::Sub(zero, mark);
  const Word minus = hn::And(bytes_of(codes, '-'), hn::ShiftLeft<8>(letter));
  const Word plus = hn::And(bytes_of(codes, '+'), hn::ShiftLeft<8>(letter));
  const Word used = hn::AndNot(hn::Or3(letter, minus, plus), whole);
  const Word digits = hn::And(codes, used);
  const Word size = integer_of(digits);
  const Word without_digits = hn::IfThenElseZero(hn::Eq(used, zero), mark);
  return {hn::IfThenElse(hn::Eq(minus, zero), size, hn::Sub(zero, size)),
          hn::SumsOf8(hn::BitCast(u8, hn::And(whole, ones))),
          hn::Or3(above_nine(digits), without_digits, hn::And(mark, hn::Sub(mark, hn::Set(d, 1))))};
}

/// Returns the faults.
HWY_INLINE Word convert_by_bounds(const LongTile& tile, size_t i, char point, double origin, float* values) {
  const Words d;
  const Reals real;
  const hn::Repartition<uint16_t, Words> u16;
  const Word zero = hn::Zero(d);
  const Word signed_size = hn::Load(d, tile.signed_sizes + i);
  const Word all_bits = hn::ShiftLeft<3>(signed_size);
  const Exponent exponent = read_exponent(digit_codes(hn::Load(d, tile.last + i), at_most_64(all_bits)));
  const Word bits = hn::Sub(all_bits, hn::ShiftLeft<3>(exponent.size));
  const auto bits_after = [&](uint64_t words) HWY_ATTR {
    return hn::BitCast(d, hn::SaturatedSub(hn::BitCast(u16, bits), hn::BitCast(u16, hn::Set(d, 64 * words))));
  };
  const auto codes = [&](size_t k) HWY_ATTR {
    return first_characters(hn::Xor(hn::Load(d, tile.words[k] + i), hn::Set(d, kZeros)), at_most_64(bits_after(k)));
  };
  const Digits number = joined(read_digits(codes(0), point), read_digits(codes(1), point));
  const Word tail = codes(2);
  const auto lacks_point = hn::Eq(number.points, zero);
  const Word lacking_digits = hn::IfThenElseZero(lacks_point, hn::Sub(hn::ShiftRight<3>(bits), hn::Set(d, 16)));
  const Word power = hn::Add(hn::Add(exponent.value, lacking_digits), hn::Set(d, kFarthestPower));
  const Word index = hn::And(power, hn::Set(d, kPowersOfTen.size() - 1));
  const Real unit = hn::Div(hn::GatherIndex(real, kPowersOfTen.data(), hn::BitCast(hn::RebindToSigned<Words>(), index)),
                            hn::Max(number.power, hn::Set(real, 1)));

  // Seven roundings lie between a bound and the double that a general parser would give.
  const Real beyond = hn::IfThenZeroElse(hn::RebindMask(real, hn::Eq(tail, zero)), hn::Set(real, 1));
  const Real low = hn::Mul(hn::Mul(number.integer, unit), hn::Set(real, 1 - 0x1p-49));
  const Real high = hn::Mul(hn::Mul(hn::Add(number.integer, beyond), unit), hn::Set(real, 1 + 0x1p-49));
  const Real sign = hn::BitCast(real, hn::And(signed_size, hn::Set(d, kSignBit)));
  const auto is_empty = hn::Eq(signed_size, zero);
  const hn::Rebind<float, Words> single;
  const hn::RebindToUnsigned<decltype(single)> narrow;
  const auto stored = [&](Real bound) HWY_ATTR {
    const Real shifted = hn::Sub(hn::Or(bound, sign), hn::Set(real, origin));
    return hn::DemoteTo(single, hn::Or(shifted, hn::BitCast(real, hn::VecFromMask(d, is_empty))));
  };
  const auto value = stored(low);
  hn::StoreU(value, single, values);

  const Word doubt = hn::PromoteTo(d, hn::BitCast(narrow, hn::Xor(value, stored(high))));
  const auto is_huge = hn::RebindMask(d, hn::Gt(high, hn::Set(real, 1e30)));
  const auto lacks_digit = hn::AndNot(is_empty, hn::Eq(bits, hn::IfThenZeroElse(lacks_point, hn::Set(d, 8))));
  return hn::Or3(hn::Or3(number.faults, exponent.faults, above_nine(tail)),
                 hn::Or3(bits_after(3), doubt, hn::Xor(power, index)),
                 hn::VecFromMask(d, hn::Or(is_huge, lacks_digit)));
}

/// Takes the pieces that are listed, and leaves in the list those that it cannot convert.
HWY_NOINLINE size_t convert_listed(const Pieces pieces, char point, double origin, float* values, uint32_t* list,
                                   size_t listed) {
  LongTile tile;
  float converted[kTile];
  uint32_t faulty[kTile];
  uint32_t* next = list;
  for (size_t first = 0; first < listed; first += kTile) {
    const uint32_t* from = list + first;
    const size_t count = HWY_MIN(kTile, listed - first);
    for (size_t i = 0; i < count; ++i) tile.put(i, pieces[from[i]]);
    for (size_t i = count; i % 8 != 0; ++i) tile.put(i, {pieces.text, pieces.text});
    uint32_t* end = faulty;
    for (size_t i = 0; i < count; i += hn::Lanes(Words()))
      end = list_faults(convert_by_bounds(tile, i, point, origin, converted + i), i, end);
    for (size_t i = 0; i < count; ++i) values[from[i]] = converted[i];
    for (const uint32_t* lane = faulty; lane < end; ++lane) *next++ = from[*lane];
  }
  return static_cast<size_t>(next - list);
}

}  // namespace

size_t parse_decimals_kernel(const Pieces& pieces, char point, double origin, float* values, uint32_t* others) {
  constexpr size_t kLongestExact = 17;
  Tile tile;
  HWY_ALIGN uint64_t signed_sizes[kTile];
  uint32_t* next = others;
  for (size_t first = 0; first < pieces.count; first += kTile) {
    const size_t count = HWY_MIN(kTile, pieces.count - first);
    if (pieces.raw(first).size() > kLongestExact &&
        pieces[first].size() > kLongestExact) {  // as its neighbours will be
      std::iota(next, next + count, static_cast<uint32_t>(first));
      next += count;
      continue;
    }
    pieces.padded ? gather<true, true>(pieces, first, count, tile) : gather<false, true>(pieces, first, count, tile);
    next = take_signs(pieces.text, count, tile, signed_sizes)
               ? convert<true>(tile, signed_sizes, first, count, point, origin, values, next)
               : convert<false>(tile, signed_sizes, first, count, point, origin, values, next);
  }
  return next == others ? 0 : convert_listed(pieces, point, origin, values, others, static_cast<size_t>(next - others));
}

void parse_indices_kernel(const Pieces& pieces, uint32_t* indices) {
  const Words d;
  const hn::Rebind<uint32_t, Words> narrow;
  Tile tile;
  for (size_t first = 0; first < pieces.count; first += kTile) {
    const size_t count = HWY_MIN(kTile, pieces.count - first);
    gather<false, false>(pieces, first, count, tile);
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const Word size = sizes_between(hn::Load(d, tile.bounds + i));
      const Word digits = digit_codes(hn::Load(d, tile.last + i), hn::ShiftLeft<3>(hn::And(size, hn::Set(d, 7))));
      // The first digit must not be 0, unless it is the last. An empty piece has only zeros.
      const Word first_byte =
          hn::Set(d, uint64_t{0xff} << 56) >> hn::ShiftLeft<3>(hn::And(hn::Sub(size, hn::Set(d, 1)), hn::Set(d, 7)));
      const auto has_zero_first = hn::Eq(hn::And(hn::Or(digits, hn::Set(d, kSignBit)), first_byte), hn::Zero(d));
      const Word faults = hn::Or3(above_nine(digits), hn::ShiftRight<3>(size), hn::VecFromMask(d, has_zero_first));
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
