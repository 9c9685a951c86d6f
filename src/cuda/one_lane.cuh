// Highway's operations on a single float, so that device code uses the same losses and update rules as the CPU.

#pragma once

#define HWY_NAMESPACE one_lane
#define HWY_BEFORE_NAMESPACE() static_assert(true)
#define HWY_AFTER_NAMESPACE() static_assert(true)
#define HWY_INLINE __device__ __forceinline__
#define HWY_UNLIKELY(condition) (condition)

namespace schuss::kernels::one_lane {

struct OneFloat {};

namespace hn {

template <class D>
using Vec = float;

HWY_INLINE float LoadU(OneFloat, const float* from) { return *from; }
HWY_INLINE void StoreU(float x, OneFloat, float* to) { *to = x; }
HWY_INLINE float GetLane(float x) { return x; }
HWY_INLINE bool Lt(float a, float b) { return a < b; }
HWY_INLINE float IfThenZeroElse(bool condition, float x) { return condition ? 0 : x; }
HWY_INLINE float Sqrt(float x) { return sqrtf(x); }
HWY_INLINE float ApproximateReciprocal(float x) { return 1 / x; }
HWY_INLINE float ApproximateReciprocalSqrt(float x) { return rsqrtf(x); }
HWY_INLINE float Expm1(OneFloat, float x) { return expm1f(x); }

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

HWY_INLINE float Log(OneFloat, float x) { return logf(x); }
HWY_INLINE float Log1p(OneFloat, float x) { return log1pf(x); }

}  // namespace hn

HWY_INLINE float normal_exp(OneFloat, float x) { return expf(x); }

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

/// Turns a row's scores, which lie `step` floats apart, into weighted slopes. Returns its cost.
HWY_INLINE float apply_loss(const kernels::LossFunction& loss, float* scores, size_t step, float label, float weight) {
  if (loss.kind != Loss::kSoftmax) {
    const float cost = cost_of(loss, *scores, label);
    *scores = weight * slope_of(loss, *scores, label);
    return cost;
  }
  const auto truth = static_cast<size_t>(label);
  float largest = *scores;
  for (size_t k = 1; k < loss.outputs; ++k) largest = fmaxf(largest, scores[k * step]);
  const float shortfall = largest - scores[truth * step];
  float sum = 0;
  for (size_t k = 0; k < loss.outputs; ++k)
    sum += expf(scores[k * step] - largest) + (scores[k * step] - scores[k * step]);
  const float share = weight / sum;
  for (size_t k = 0; k < loss.outputs; ++k)
    scores[k * step] = expf(scores[k * step] - largest) * share - (k == truth ? weight : 0);
  return logf(sum) + shortfall;
}

}  // namespace schuss::cuda
