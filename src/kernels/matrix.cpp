#include "kernels/matrix.h"

#include <blis.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matrix.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

void rectify_kernel(float* values, size_t count) {
  const Floats d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const FloatVector value = hn::LoadU(d, values + i);
    hn::StoreU(hn::IfThenZeroElse(hn::Lt(value, hn::Zero(d)), value), d, values + i);
  }
}

void pass_active_kernel(const float* activations, float* slopes, size_t count) {
  const Floats d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto is_active = hn::Gt(hn::LoadU(d, activations + i), hn::Zero(d));
    hn::StoreU(hn::IfThenElseZero(is_active, hn::LoadU(d, slopes + i)), d, slopes + i);
  }
}

void add_rows_kernel(const float* rows, size_t count, size_t width, float* sums) {
  const Floats d;
  for (size_t k = 0; k < width; k += hn::Lanes(d)) {
    FloatVector sum = hn::LoadU(d, sums + k);
    for (size_t r = 0; r < count; ++r) sum = hn::Add(sum, hn::LoadU(d, rows + r * width + k));
    hn::StoreU(sum, d, sums + k);
  }
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(rectify_kernel);
HWY_EXPORT(pass_active_kernel);
HWY_EXPORT(add_rows_kernel);

void multiply(const Matrix& a, const Matrix& b, Result result, float* product) {
  float one = 1;
  float kept = result == Result::kIsAdded ? 1 : 0;
  // Without its own settings, a build of BLIS with threads would take their number from the environment.
  rntm_t one_thread;
  bli_rntm_init(&one_thread);
  bli_rntm_set_num_threads(1, &one_thread);
  bli_sgemm_ex(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, a.rows, b.columns, a.columns, &one, const_cast<float*>(a.values),
               a.row_step, a.column_step, const_cast<float*>(b.values), b.row_step, b.column_step, &kept, product,
               b.columns, 1, nullptr, &one_thread);
}

void rectify(float* values, size_t count) { HWY_DYNAMIC_DISPATCH(rectify_kernel)(values, count); }
void pass_active(const float* activations, float* slopes, size_t count) {
  HWY_DYNAMIC_DISPATCH(pass_active_kernel)(activations, slopes, count);
}
void add_rows(const float* rows, size_t count, size_t width, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_rows_kernel)(rows, count, width, sums);
}

}  // namespace schuss::kernels
#endif
