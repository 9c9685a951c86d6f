#include "kernels/softmax.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include "kernels/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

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

/// e^(score - largest), but at least e^lowest.
HWY_INLINE FloatVector terms_at(const float* scores, float largest, float lowest) {
  const Floats d;
  return normal_exp(d, hn::Max(hn::Sub(hn::LoadU(d, scores), hn::Set(d, largest)), hn::Set(d, lowest)));
}

/// NaN if a score is not finite. Writes the terms too, unless that is null.
HWY_INLINE float sum_of_terms(const LossFunction loss, const float* scores, float largest, float* terms) {
  constexpr float kLowest = -40;  // the square of a slope is then a normal float
  const Floats d;
  FloatVector sum = hn::Zero(d);
  FloatVector nothing = hn::Zero(d);
  const auto add = [&](size_t k, FloatVector term) HWY_ATTR {
    if (terms != nullptr) hn::StoreU(term, d, terms + k);
    sum = hn::Add(sum, term);
    nothing = hn::MulAdd(hn::LoadU(d, scores + k), hn::Zero(d), nothing);
  };
  size_t k = 0;
  for (; k + hn::Lanes(d) <= loss.outputs; k += hn::Lanes(d)) add(k, terms_at(scores + k, largest, kLowest));
  for (const size_t width = loss.width(); k < width; k += hn::Lanes(d)) {
    const auto is_class = hn::FirstN(d, loss.outputs - HWY_MIN(k, loss.outputs));
    add(k, hn::IfThenElseZero(is_class, terms_at(scores + k, largest, kLowest)));
  }
  return sum_lanes(d, hn::Add(sum, nothing));
}

/// slopes <- share * slopes, less the weight at the label.
HWY_INLINE void turn_terms_into_slopes(float share, float weight, float label, float* slopes, size_t width) {
  const Floats d;
  FloatVector past_label = hn::Iota(d, -label);
  for (size_t k = 0; k < width; k += hn::Lanes(d)) {
    const FloatVector truth = hn::IfThenElseZero(hn::Eq(past_label, hn::Zero(d)), hn::Set(d, weight));
    hn::StoreU(hn::MulSub(hn::LoadU(d, slopes + k), hn::Set(d, share), truth), d, slopes + k);
    past_label = hn::Add(past_label, hn::Set(d, static_cast<float>(hn::Lanes(d))));
  }
}

template <class Float>
HWY_INLINE void write_probabilities(const float* scores, std::span<Float> probabilities) {
  constexpr float kLowest = -78;  // a normal float even when it is shared among the most classes
  const Floats d;
  const size_t count = probabilities.size();
  const float largest = largest_of(scores, count);
  for (size_t k = 0; k < count; k += hn::Lanes(d)) {
    float terms[kLanes];
    const FloatVector nothing = hn::Mul(hn::LoadU(d, scores + k), hn::Zero(d));  // which keeps a NaN
    hn::StoreU(hn::Add(terms_at(scores + k, largest, kLowest), nothing), d, terms);
    if (k + hn::Lanes(d) <= count) {
      for (size_t i = 0; i < hn::Lanes(d); ++i) probabilities[k + i] = terms[i];
    } else {
      for (size_t i = 0; k + i < count; ++i) probabilities[k + i] = terms[i];
    }
  }
  const auto share = static_cast<Float>(1 / std::reduce(probabilities.begin(), probabilities.end(), 0.0));
  for (Float& probability : probabilities) probability *= share;
}

}  // namespace

double softmax_loss_kernel(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs,
                           float* row_slopes) {
  const size_t width = loss.width();
  double total = 0;
  for (size_t r = 0; r < rows.count; ++r, scores += width) {
    float* slopes = row_slopes != nullptr ? row_slopes + r * width : nullptr;
    const float largest = largest_of(scores, loss.outputs);
    const float sum = sum_of_terms(loss, scores, largest, slopes);
    const float weight = rows.weight(r);
    if (slopes != nullptr) turn_terms_into_slopes(weight / sum, weight, rows.labels[r], slopes, width);
    if (row_costs == nullptr) continue;
    row_costs[r] = std::log(sum) + (largest - scores[static_cast<size_t>(rows.labels[r])]);
    total += static_cast<double>(row_costs[r] * weight);
  }
  return total;
}

size_t likeliest_kernel(const float* scores, size_t classes) {
  const Floats d;
  const FloatVector largest = hn::Set(d, largest_of(scores, classes));
  for (size_t k = 0; k < classes; k += hn::Lanes(d)) {
    const auto is_largest = hn::Eq(hn::LoadU(d, scores + k), largest);
    if (!hn::AllFalse(d, is_largest)) return HWY_MIN(classes - 1, k + hn::FindKnownFirstTrue(d, is_largest));
  }
  return 0;
}

void softmax_floats_kernel(const float* scores, std::span<float> probabilities) {
  write_probabilities(scores, probabilities);
}
void softmax_doubles_kernel(const float* scores, std::span<double> probabilities) {
  write_probabilities(scores, probabilities);
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(softmax_loss_kernel);
HWY_EXPORT(likeliest_kernel);
HWY_EXPORT(softmax_floats_kernel);
HWY_EXPORT(softmax_doubles_kernel);

double softmax_loss(const LossFunction& loss, const Rows& rows, const float* scores, float* row_costs,
                    float* row_slopes) {
  return HWY_DYNAMIC_DISPATCH(softmax_loss_kernel)(loss, rows, scores, row_costs, row_slopes);
}
size_t likeliest(const float* scores, size_t classes) {
  return HWY_DYNAMIC_DISPATCH(likeliest_kernel)(scores, classes);
}
void softmax(const float* scores, std::span<float> probabilities) {
  HWY_DYNAMIC_DISPATCH(softmax_floats_kernel)(scores, probabilities);
}
void softmax(const float* scores, std::span<double> probabilities) {
  HWY_DYNAMIC_DISPATCH(softmax_doubles_kernel)(scores, probabilities);
}

}  // namespace schuss::kernels
#endif
