#include "kernels/loss.h"

#include "kernels/softmax.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/loss.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loss-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

double single_costs(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs) {
  constexpr size_t kRowsInFloats = 128;  // a longer sum would lose digits
  const Floats d;
  double total = 0;
  for (size_t first = 0; first < rows.count; first += kRowsInFloats) {
    FloatVector sum = hn::Zero(d);
    for (size_t r = first; r < HWY_MIN(first + kRowsInFloats, rows.count); r += hn::Lanes(d)) {
      const FloatVector h = hn::LoadU(d, scores + r);
      const FloatVector cost = hn::Add(loss_value(d, loss, h, hn::LoadU(d, rows.labels + r)), hn::Sub(h, h));
      hn::StoreU(cost, d, row_costs + r);
      sum = hn::Add(sum,
                    hn::IfThenElseZero(hn::FirstN(d, rows.count - r), hn::Mul(cost, load_or_ones(d, rows.weights, r))));
    }
    total += static_cast<double>(sum_lanes(d, sum));
  }
  return total;
}

void single_slopes(const LossFunction& loss, const Rows& rows, const float* scores, float* row_slopes) {
  const Floats d;
  for (size_t r = 0; r < rows.count; r += hn::Lanes(d)) {
    const FloatVector slope = loss_slope(d, loss, hn::LoadU(d, scores + r), hn::LoadU(d, rows.labels + r));
    hn::StoreU(hn::Mul(slope, load_or_ones(d, rows.weights, r)), d, row_slopes + r);
  }
}

}  // namespace

double loss_kernel(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs,
                   float* row_slopes) {
  if (row_slopes != nullptr) single_slopes(loss, rows, scores, row_slopes);
  return row_costs != nullptr ? single_costs(loss, rows, scores, row_costs) : 0;
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(loss_kernel);

double costs_and_slopes(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs,
                        float* row_slopes) {
  if (loss.kind == Loss::kSoftmax) return softmax_loss(loss, rows, scores, row_costs, row_slopes);
  return HWY_DYNAMIC_DISPATCH(loss_kernel)(loss, rows, scores, row_costs, row_slopes);
}

}  // namespace schuss::kernels
#endif
