#include "kernels/loss.h"

#include <cmath>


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

HWY_INLINE float largest_of(const float* scores, size_t count) {
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  FloatVector even = hn::Set(d, scores[0]);  // two chains run side by side
  FloatVector odd = even;
  size_t k = 0;
  for (; k + 2 * lanes <= count; k += 2 * lanes) {
    even = hn::Max(even, hn::LoadU(d, scores + k));
    odd = hn::Max(odd, hn::LoadU(d, scores + k + lanes));
  }
  for (; k < count; k += lanes)
    even = hn::IfThenElse(hn::FirstN(d, count - k), hn::Max(even, hn::LoadU(d, scores + k)), even);
  return hn::GetLane(hn::MaxOfLanes(d, hn::Max(even, odd)));
}

/// Writes the terms of the sum too, unless `terms` is null.
HWY_INLINE Softmax softmax_terms(const LossFunction loss, const float* scores, float* terms) {
  const Floats d;
  const float largest = largest_of(scores, loss.outputs);
  FloatVector sum = hn::Zero(d);
  FloatVector nothing = hn::Zero(d);  // unless a score is not finite
  const auto add = [&](size_t k, const auto& keep) HWY_ATTR {
    const FloatVector score = hn::LoadU(d, scores + k);
    const FloatVector term = keep(hn::Exp(d, hn::Max(hn::Sub(score, hn::Set(d, largest)), hn::Set(d, -40))));
    if (terms != nullptr) hn::StoreU(term, d, terms + k);
    sum = hn::Add(sum, term);
    nothing = hn::MulAdd(score, hn::Zero(d), nothing);
  };
  size_t k = 0;
  for (; k + hn::Lanes(d) <= loss.outputs; k += hn::Lanes(d)) add(k, [](FloatVector term) HWY_ATTR { return term; });
  for (const size_t width = loss.width(); k < width; k += hn::Lanes(d)) {
    add(k, [&](FloatVector term) HWY_ATTR {
      return hn::IfThenElseZero(hn::FirstN(d, loss.outputs - HWY_MIN(k, loss.outputs)), term);
    });
  }
  return {largest, sum_lanes(d, hn::Add(sum, nothing))};
}

/// Either result may be null.
double softmax_rows(const LossFunction loss, const Rows& rows, const float* scores, float* row_costs,
                    float* row_slopes) {
  const Floats d;
  const size_t width = loss.width();
  double total = 0;
  for (size_t r = 0; r < rows.count; ++r, scores += width) {
    float* slopes = row_slopes != nullptr ? row_slopes + r * width : nullptr;
    const Softmax softmax = softmax_terms(loss, scores, slopes);
    const float label = rows.labels[r];
    if (row_costs != nullptr) {
      row_costs[r] = std::log(softmax.sum) + (softmax.largest - scores[static_cast<size_t>(label)]);
      total += static_cast<double>(row_costs[r] * rows.weight(r));
    }
    const FloatVector weight = hn::Set(d, rows.weight(r));
    const FloatVector share = hn::Set(d, rows.weight(r) / softmax.sum);
    FloatVector past_label = hn::Iota(d, -label);
    for (size_t k = 0; k < width && slopes != nullptr; k += hn::Lanes(d)) {
      const FloatVector truth = hn::IfThenElseZero(hn::Eq(past_label, hn::Zero(d)), weight);
      hn::StoreU(hn::MulSub(hn::LoadU(d, slopes + k), share, truth), d, slopes + k);
      past_label = hn::Add(past_label, hn::Set(d, static_cast<float>(hn::Lanes(d))));
    }
  }
  return total;
}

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
  if (loss.kind == Loss::kSoftmax) return softmax_rows(loss, rows, scores, row_costs, row_slopes);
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
  return HWY_DYNAMIC_DISPATCH(loss_kernel)(loss, rows, scores, row_costs, row_slopes);
}

}  // namespace schuss::kernels
#endif
