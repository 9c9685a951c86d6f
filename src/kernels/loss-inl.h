// The losses of one score h and one label y, for any number of lanes. Highway compiles this once a target.

#if defined(SCHUSS_KERNELS_LOSS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SCHUSS_KERNELS_LOSS_INL_H
#undef SCHUSS_KERNELS_LOSS_INL_H
#else
#define SCHUSS_KERNELS_LOSS_INL_H
#endif

#include "kernels/loss.h"

#ifndef __CUDACC__  // on a GPU the operations come from cuda/one_lane.cuh
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/exp-inl.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

/// Held below e^40, so that the square of the result and of its inverse are normal floats.
template <class D, class V>
HWY_INLINE V bounded_exp(D d, V x) {
  return normal_exp(d, hn::Clamp(x, hn::Set(d, -87), hn::Set(d, 40)));
}

/// 0 and 1 as -1 and 1.
template <class D, class V>
HWY_INLINE V label_sign(D d, V y) {
  return hn::MulSub(y, hn::Set(d, 2), hn::Set(d, 1));
}

/// The derivative of ramp().
template <class D, class V>
HWY_INLINE V ramp_slope(D d, V x, float rounding) {
  return hn::Clamp(hn::MulAdd(x, hn::Set(d, 1 / rounding), hn::Set(d, 0.5F)), hn::Zero(d), hn::Set(d, 1));
}

/// max(x, 0), with a parabola in place of the corner.
template <class D, class V>
HWY_INLINE V ramp(D d, V x, float rounding) {
  const V slope = ramp_slope(d, x, rounding);
  return hn::Max(x, hn::Mul(hn::Mul(slope, slope), hn::Set(d, rounding / 2)));
}

template <class D, class V>
HWY_INLINE V loss_value(D d, const LossFunction& loss, V h, V y) {
  const V half = hn::Set(d, 0.5F);
  const V parameter = hn::Set(d, loss.parameter);
  const V error = hn::Sub(h, y);
  switch (loss.kind) {
    case Loss::kLogistic: {  // log(1 + e^-m) for the margin m
      const V margin = hn::Mul(label_sign(d, y), h);
      return hn::Sub(hn::Log1p(d, bounded_exp(d, hn::Neg(hn::Abs(margin)))), hn::Min(margin, hn::Zero(d)));
    }
    case Loss::kHinge:
      return ramp(d, hn::NegMulAdd(label_sign(d, y), h, hn::Set(d, 1)), loss.rounding);
    case Loss::kHuber: {
      const V inner = hn::Min(hn::Abs(error), parameter);
      return hn::Mul(inner, hn::NegMulAdd(half, inner, hn::Abs(error)));
    }
    case Loss::kQuantile:
      return hn::NegMulAdd(parameter, error, ramp(d, error, loss.rounding));
    case Loss::kPoisson: {  // half the deviance, which is 0 where e^h = y
      const V log_ratio = hn::Sub(hn::Log(d, hn::Max(y, hn::Set(d, 1e-30F))), h);
      return hn::MulAdd(y, log_ratio, hn::Sub(bounded_exp(d, h), y));
    }
    default:
      return hn::Mul(half, hn::Mul(error, error));
  }
}

template <class D, class V>
HWY_INLINE V loss_slope(D d, const LossFunction& loss, V h, V y) {
  const V one = hn::Set(d, 1);
  const V parameter = hn::Set(d, loss.parameter);
  switch (loss.kind) {
    case Loss::kLogistic: {
      const V sign = label_sign(d, y);
      return hn::Div(hn::Neg(sign), hn::Add(one, bounded_exp(d, hn::Mul(sign, h))));
    }
    case Loss::kHinge: {
      const V sign = label_sign(d, y);
      return hn::Mul(hn::Neg(sign), ramp_slope(d, hn::NegMulAdd(sign, h, one), loss.rounding));
    }
    case Loss::kHuber:
      return hn::Clamp(hn::Sub(h, y), hn::Neg(parameter), parameter);
    case Loss::kQuantile:
      return hn::Sub(ramp_slope(d, hn::Sub(h, y), loss.rounding), parameter);
    case Loss::kPoisson:
      return hn::Sub(bounded_exp(d, h), y);
    default:
      return hn::Sub(h, y);
  }
}

/// A bound on the second derivative between h and the best score. A corner counts as 1.
template <class D, class V>
HWY_INLINE V loss_curvature(D d, const LossFunction& loss, V h, V y) {
  if (HWY_UNLIKELY(loss.kind == Loss::kPoisson)) return hn::Max(bounded_exp(d, h), y);
  return hn::Set(d, loss.kind == Loss::kLogistic ? 0.25F : 1.0F);
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
