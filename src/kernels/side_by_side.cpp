#include "kernels/side_by_side.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/side_by_side.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loss-inl.h"
#include "kernels/update-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

/// As many of the models as one vector holds, under rule R.
///
/// FTRL owes a penalty of l2 * share * time. Here the rule has the rate 1 and the penalty 1, so that a lane's share is
/// its rate times its penalty. It derives its weight, so only its other two planes are stored.
template <class R>
struct Models {
  static constexpr size_t kFirstStored = R::lazy() ? 1 : 0;

  /// A feature's planes, which the compiler keeps in registers.
  struct Planes {
    float values[3 * kLanes];

    HWY_INLINE Cell<Floats> cell() { return {values, kLanes}; }
  };

  HWY_INLINE Models(const SideBySide& models, size_t lane)
      : rule({.rate = 1, .l2 = 1}, {.steps = models.steps, .time = static_cast<double>(models.steps)}),
        rates(models.rates.data() + lane),
        l2(models.l2.data() + lane),
        state(models.state + lane),
        columns(models.columns) {}

  HWY_INLINE FloatVector share() const { return hn::Mul(hn::LoadU(Floats(), rates), hn::LoadU(Floats(), l2)); }

  HWY_INLINE void load(size_t feature, Cell<Floats> cell) const {
    const Cell<Floats> stored{state + feature * SideBySide::kStateSize, kLanes};
    cell.set(kFirstStored, stored[0]);
    cell.set(kFirstStored + 1, stored[1]);
  }

  HWY_INLINE void store(size_t feature, Cell<Floats> cell) const {
    const Cell<Floats> stored{state + feature * SideBySide::kStateSize, kLanes};
    stored.set(0, cell[kFirstStored]);
    stored.set(1, cell[kFirstStored + 1]);
  }

  HWY_INLINE FloatVector weight(size_t feature) const {
    Planes planes;
    load(feature, planes.cell());
    rule.catch_up(planes.cell(), feature + 1 == columns ? hn::Zero(Floats()) : share());
    return planes.cell()[0];
  }

  R rule;
  const float* rates;
  const float* l2;
  float* state;
  size_t columns;
};

template <class Body>
HWY_INLINE void for_each_vector(const SideBySide& models, Body body) {
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(Floats()))
    models.is_penalised ? body(Models<Ftrl>(models, lane), lane) : body(Models<Adagrad>(models, lane), lane);
}

/// Calls visit(feature, value, is_penalised) for each feature of a row.
template <class Visit>
HWY_INLINE void for_each_feature(const Rows& rows, size_t row, Visit visit) {
  const float* x = rows.dense + row * rows.stride;
  for (size_t j = 0; j + 1 < rows.columns; ++j) visit(j, x[j], true);
  visit(rows.columns - 1, 1.0F, false);
  if (rows.starts == nullptr) return;
  for (size_t entry = rows.starts[row], end = rows.starts[row + 1]; entry < end; ++entry)
    visit(rows.columns + rows.slots[entry], rows.value(entry), true);
}

template <class R>
HWY_NOINLINE void descend_models(Models<R> models, const LossFunction loss, const Rows rows, float* room) {
  const Floats d;
  const FloatVector share = models.share();
  const FloatVector rates = hn::LoadU(d, models.rates);
  const float* slots_state = models.state + rows.columns * SideBySide::kStateSize;
  for (size_t r = 0; r < rows.count; ++r) {
    for (size_t entry = rows.starts != nullptr ? rows.starts[r] : 0;
         rows.starts != nullptr && entry < rows.starts[r + 1]; ++entry)
      __builtin_prefetch(slots_state + rows.slots[entry + kLookAhead] * SideBySide::kStateSize);
    FloatVector score = hn::Set(d, rows.offsets != nullptr ? rows.offsets[r] : 0.0F);
    FloatVector reach = hn::Zero(d);
    float* weight = room;
    for_each_feature(rows, r, [&](size_t feature, float x, bool is_penalised) HWY_ATTR {
      typename Models<R>::Planes planes;
      models.load(feature, planes.cell());
      add_feature(models.rule, planes.cell(), hn::Set(d, x), is_penalised ? share : hn::Zero(d), score, reach);
      if constexpr (R::lazy()) hn::StoreU(planes.cell()[0], d, std::exchange(weight, weight + kLanes));
    });

    const FloatVector y = hn::Set(d, rows.labels[r]);
    const FloatVector importance = hn::Set(d, rows.weight(r));
    const FloatVector slope = hn::Mul(loss_slope(d, loss, score, y), importance);
    const FloatVector rate = damped_rate(d, rates, hn::Mul(loss_curvature(d, loss, score, y), importance), reach);
    weight = room;
    for_each_feature(rows, r, [&](size_t feature, float x, bool /*is_penalised*/) HWY_ATTR {
      typename Models<R>::Planes planes;
      models.load(feature, planes.cell());
      if constexpr (R::lazy()) planes.cell().set(0, hn::LoadU(d, std::exchange(weight, weight + kLanes)));
      models.rule.step(planes.cell(), hn::Mul(hn::Set(d, x), slope), rate, share);
      models.store(feature, planes.cell());
    });
    models.rule.tick();
  }
}

}  // namespace

void descend_side_by_side_kernel(const SideBySide& all, const LossFunction& loss, const Rows& rows, float* room) {
  for_each_vector(all, [&](auto models, size_t) HWY_ATTR { descend_models(models, loss, rows, room); });
}

void blend_side_by_side_kernel(const SideBySide& all, float share) {
  const Floats d;
  for_each_vector(all, [&](const auto models, size_t lane) HWY_ATTR {
    for (size_t feature = 0; feature < all.averaged; ++feature) {
      float* place = all.means + feature * kLanes + lane;
      const FloatVector mean = hn::LoadU(d, place);
      hn::StoreU(hn::MulAdd(hn::Set(d, share), hn::Sub(models.weight(feature), mean), mean), d, place);
    }
  });
}

void score_side_by_side_kernel(const SideBySide& all, float share, const Rows& rows, float* scores) {
  const Floats d;
  for_each_vector(all, [&](const auto models, size_t lane) HWY_ATTR {
    for (size_t r = 0; r < rows.count; ++r) {
      FloatVector score = hn::Set(d, rows.offsets != nullptr ? rows.offsets[r] : 0.0F);
      for_each_feature(rows, r, [&](size_t feature, float x, bool /*is_penalised*/) HWY_ATTR {
        const FloatVector weight = models.weight(feature);
        const FloatVector mean = feature < all.averaged ? hn::LoadU(d, all.means + feature * kLanes + lane) : weight;
        score = hn::MulAdd(hn::Set(d, x), hn::MulAdd(hn::Set(d, share), hn::Sub(weight, mean), mean), score);
      });
      hn::StoreU(score, d, scores + r * kLanes + lane);
    }
  });
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(descend_side_by_side_kernel);
HWY_EXPORT(blend_side_by_side_kernel);
HWY_EXPORT(score_side_by_side_kernel);

void start_side_by_side(const SideBySide& models, float intercept) {
  float* state = models.state + (models.columns - 1) * SideBySide::kStateSize;
  // With a prior of 1, FTRL's weight starts as minus its sum.
  std::fill_n(models.is_penalised ? state + kLanes : state, kLanes, models.is_penalised ? -intercept : intercept);
}
void descend_side_by_side(const SideBySide& models, const LossFunction& loss, const Rows& rows, float* room) {
  HWY_DYNAMIC_DISPATCH(descend_side_by_side_kernel)(models, loss, rows, room);
}
void blend_side_by_side(const SideBySide& models, float share) {
  HWY_DYNAMIC_DISPATCH(blend_side_by_side_kernel)(models, share);
}
void score_side_by_side(const SideBySide& models, float share, const Rows& rows, float* scores) {
  HWY_DYNAMIC_DISPATCH(score_side_by_side_kernel)(models, share, rows, scores);
}

}  // namespace schuss::kernels
#endif
