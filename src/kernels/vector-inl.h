// The vector types that the numeric kernels share. Highway compiles this once a target.

#if defined(SCHUSS_KERNELS_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SCHUSS_KERNELS_VECTOR_INL_H
#undef SCHUSS_KERNELS_VECTOR_INL_H
#else
#define SCHUSS_KERNELS_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kLanes>;
using FloatVector = hn::Vec<Floats>;
/// One lane, so that a formula written for vectors also serves a single weight.
using OneFloat = hn::CappedTag<float, 1>;

template <class D>
HWY_INLINE float sum_lanes(D d, hn::Vec<D> v) {
  return hn::GetLane(hn::SumOfLanes(d, v));
}

/// The width of a table, as a constant where the lanes were chosen because it is 1.
template <class D>
constexpr size_t known_width(D /*lanes*/, size_t width) {
  return hwy::IsSame<D, OneFloat>() && !hwy::IsSame<D, Floats>() ? 1 : width;
}

/// Loads `values`, or gives ones where they are left out.
template <class D>
HWY_INLINE hn::Vec<D> load_or_ones(D d, const float* values, size_t index) {
  return values != nullptr ? hn::LoadU(d, values + index) : hn::Set(d, 1);
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
