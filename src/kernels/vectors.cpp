#include "kernels/vectors.h"

#include <hwy/contrib/sort/vqsort.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vectors.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

/// A null y is all ones.
double dot_kernel(const float* x, const float* y, size_t count) {
  const Floats d;
  const size_t run = 16 * hn::Lanes(d);
  double total = 0;
  size_t i = 0;
  for (; i + run <= count; i += run) {
    FloatVector part = hn::Zero(d);
    for (size_t j = i; j < i + run; j += hn::Lanes(d))
      part = hn::MulAdd(hn::LoadU(d, x + j), load_or_ones(d, y, j), part);
    total += static_cast<double>(sum_lanes(d, part));
  }
  for (; i < count; ++i) total += static_cast<double>(x[i]) * (y != nullptr ? static_cast<double>(y[i]) : 1.0);
  return total;
}

void add_scaled_kernel(float a, const float* HWY_RESTRICT x, float* HWY_RESTRICT y, size_t count) {
  for (size_t i = 0; i < count; ++i) y[i] += a * x[i];
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(dot_kernel);
HWY_EXPORT(add_scaled_kernel);

double dot(std::span<const float> x, std::span<const float> y) {
  return HWY_DYNAMIC_DISPATCH(dot_kernel)(x.data(), y.data(), x.size());
}
double sum(std::span<const float> x) { return HWY_DYNAMIC_DISPATCH(dot_kernel)(x.data(), nullptr, x.size()); }
void add_scaled(float a, std::span<const float> x, std::span<float> y) {
  HWY_DYNAMIC_DISPATCH(add_scaled_kernel)(a, x.data(), y.data(), x.size());
}

void sort(std::span<float> values) { hwy::Sorter()(values.data(), values.size(), hwy::SortAscending()); }
void sort(std::span<uint64_t> keys) { hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending()); }

}  // namespace schuss::kernels
#endif
