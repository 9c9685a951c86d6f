// Highway's operations on a single float, so that device code uses the same loss formulas as the CPU.

#pragma once

#define HWY_NAMESPACE one_lane
#define HWY_BEFORE_NAMESPACE() static_assert(true)
#define HWY_AFTER_NAMESPACE() static_assert(true)
#define HWY_INLINE __device__ __forceinline__
#define HWY_UNLIKELY(condition) (condition)

namespace schuss::kernels::one_lane {

struct OneFloat {};

namespace hn {

HWY_INLINE float Set(OneFloat, float x) { return x; }
HWY_INLINE float Zero(OneFloat) { return 0; }
HWY_INLINE float Neg(float x) { return -x; }
HWY_INLINE float Abs(float x) { return fabsf(x); }
HWY_INLINE float Add(float a, float b) { return a + b; }
HWY_INLINE float Sub(float a, float b) { return a - b; }
HWY_INLINE float Mul(float a, float b) { return a * b; }
HWY_INLINE float Div(float a, float b) { return a / b; }
HWY_INLINE float Min(float a, float b) { return fminf(a, b); }
HWY_INLINE float Max(float a, float b) { return fmaxf(a, b); }
HWY_INLINE float Clamp(float x, float low, float high) { return Min(Max(x, low), high); }
HWY_INLINE float MulAdd(float a, float b, float c) { return fmaf(a, b, c); }
HWY_INLINE float MulSub(float a, float b, float c) { return fmaf(a, b, -c); }
HWY_INLINE float NegMulAdd(float a, float b, float c) { return fmaf(-a, b, c); }
HWY_INLINE float Exp(OneFloat, float x) { return expf(x); }
HWY_INLINE float Log(OneFloat, float x) { return logf(x); }
HWY_INLINE float Log1p(OneFloat, float x) { return log1pf(x); }

}  // namespace hn
}  // namespace schuss::kernels::one_lane

#include "kernels/loss-inl.h"

namespace schuss::cuda {

/// A score that is not finite gives NaN, as on the CPU.
HWY_INLINE float cost_of(const kernels::LossFunction& loss, float score, float label) {
  return kernels::one_lane::loss_value(kernels::one_lane::OneFloat(), loss, score, label) + (score - score);
}

HWY_INLINE float slope_of(const kernels::LossFunction& loss, float score, float label) {
  return kernels::one_lane::loss_slope(kernels::one_lane::OneFloat(), loss, score, label);
}

}  // namespace schuss::cuda
