// Highway compiles this once a target.
#if defined(SCHUSS_KERNELS_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SCHUSS_KERNELS_EXP_INL_H
#undef SCHUSS_KERNELS_EXP_INL_H
#else
#define SCHUSS_KERNELS_EXP_INL_H
#endif

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

/// e^x for |x| <= 87, where it is a normal float. Each stochastic step waits for one, and Highway's Exp takes twice as
/// long for its wider range. With x = n ln 2 + r, it is 2^n times the series of e^r.
template <class D, class V>
HWY_INLINE V normal_exp(D d, V x) {
  // Adding this rounds to a whole number, and leaves the exponent of 2^n in the low bits.
  const V rounder = hn::Set(d, 0x1.8p23F + 127);
  const V rounded = hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder);
  const V power = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), rounded)));
  const V n = hn::Sub(rounded, rounder);
  // The first part of ln 2 has so few digits that its product is exact.
  const V r = hn::NegMulAdd(n, hn::Set(d, 1.42860682e-6F), hn::NegMulAdd(n, hn::Set(d, 0x1.62e4p-1F), x));

  const auto two_terms = [&](float low, float high)
                             HWY_ATTR { return hn::MulAdd(r, hn::Set(d, high), hn::Set(d, low)); };
  const V r2 = hn::Mul(r, r);
  const V first = hn::MulAdd(r2, two_terms(1.0F / 2, 1.0F / 6), two_terms(1, 1));
  const V last = hn::MulAdd(r2, two_terms(1.0F / 720, 1.0F / 5040), two_terms(1.0F / 24, 1.0F / 120));
  return hn::Mul(hn::MulAdd(hn::Mul(r2, r2), last, first), power);
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
