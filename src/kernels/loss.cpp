#include "kernels/loss.h"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/loss.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loss-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

struct Softmax {
  float largest;
  float sum;  ///< Of e^(score - largest). NaN if a score is not finite.
};

/// Writes the terms of the sum too, unless `terms` is null.
HWY_INLINE Softmax softmax_terms(const LossFunction& loss, const float* scores, float* terms) {
  const Floats d;
  const auto real = [&](size_t k) HWY_ATTR { return hn::FirstN(d, loss.outputs - HWY_MIN(k, loss.outputs)); };
  FloatVector largest = hn::Set(d, std::numeric_limits<float>::lowest());
  for (size_t k = 0; k < loss.outputs; k += hn::Lanes(d)) {
    largest = hn::IfThenElse(real(k), hn::Max(largest, hn::LoadU(d, scores + k)), largest);
  }
  largest = hn::MaxOfLanes(d, largest);
  FloatVector sum = hn::Zero(d);
  for (size_t k = 0; k < loss.width(); k += hn::Lanes(d)) {
    const FloatVector score = hn::LoadU(d, scores + k);
    const FloatVector term = hn::IfThenElseZero(real(k), hn::Exp(d, hn::Max(hn::Sub(score, largest), hn::Set(d, -40))));
    if (terms != nullptr) hn::StoreU(term, d, terms + k);
    sum = hn::Add(sum, hn::Add(term, hn::Sub(score, score)));
  }
  return {hn::GetLane(largest), sum_lanes(d, sum)};
}

double softmax_costs(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs) {
  double total = 0;
  for (size_t r = 0; r < rows.count; ++r, scores += loss.width()) {
    const Softmax softmax = softmax_terms(loss, scores, nullptr);
    row_costs[r] = std::log(softmax.sum) + (softmax.largest - scores[static_cast<size_t>(rows.labels[r])]);
    total += static_cast<double>(row_costs[r] * rows.weight(r));
  }
  return total;
}

void softmax_slopes(const LossFunction& loss, const Rows& rows, const float* scores, float* row_slopes) {
  const Floats d;
  for (size_t r = 0; r < rows.count; ++r, scores += loss.width(), row_slopes += loss.width()) {
    const FloatVector share = hn::Set(d, rows.weight(r) / softmax_terms(loss, scores, row_slopes).sum);
    for (size_t k = 0; k < loss.width(); k += hn::Lanes(d)) {
      const auto is_label = hn::Eq(hn::Iota(d, static_cast<float>(k)), hn::Set(d, rows.labels[r]));
      const FloatVector truth = hn::IfThenElseZero(is_label, hn::Set(d, rows.weight(r)));
      hn::StoreU(hn::MulSub(hn::LoadU(d, row_slopes + k), share, truth), d, row_slopes + k);
    }
  }
}

}  // namespace

double costs_kernel(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs) {
  if (loss.kind == Loss::kSoftmax) return softmax_costs(loss, rows, scores, row_costs);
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

void slopes_kernel(const LossFunction& loss, const Rows& rows, const float* scores, float* row_slopes) {
  if (loss.kind == Loss::kSoftmax) {
    softmax_slopes(loss, rows, scores, row_slopes);
    return;
  }
  const Floats d;
  for (size_t r = 0; r < rows.count; r += hn::Lanes(d)) {
    const FloatVector slope = loss_slope(d, loss, hn::LoadU(d, scores + r), hn::LoadU(d, rows.labels + r));
    hn::StoreU(hn::Mul(slope, load_or_ones(d, rows.weights, r)), d, row_slopes + r);
  }
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(costs_kernel);
HWY_EXPORT(slopes_kernel);

double costs(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs) {
  return HWY_DYNAMIC_DISPATCH(costs_kernel)(loss, rows, scores, row_costs);
}
void slopes(const LossFunction& loss, const Rows& rows, const float* scores, float* row_slopes) {
  HWY_DYNAMIC_DISPATCH(slopes_kernel)(loss, rows, scores, row_slopes);
}

}  // namespace schuss::kernels
#endif
