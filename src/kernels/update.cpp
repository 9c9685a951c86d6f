#include "kernels/update.h"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/update.cpp"
#include <hwy/foreach_target.h>

#include "kernels/loss-inl.h"
#include "kernels/update-inl.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace {

using OneVector = hn::Vec<OneFloat>;

/// A row's score, and its reach: the sum of x^2 * pace, by which a step of unit rate and slope would move the score.
struct Forward {
  float score;
  float reach;
};

template <class R>
HWY_INLINE Forward dense_forward(const R& rule, const Updater& updater, const float* x) {
  const Floats d;
  FloatVector score = hn::Zero(d);
  FloatVector reach = hn::Zero(d);
  for (size_t j = 0; j < updater.dense_size; j += hn::Lanes(d)) {
    add_feature(rule, Cell<Floats>{updater.table.dense + j, updater.dense_size}, hn::LoadU(d, x + j),
                hn::LoadU(d, updater.penalised + j), score, reach);
  }
  return {sum_lanes(d, score), sum_lanes(d, reach)};
}

/// The sparse entries of a row, one at a time.
template <bool kValued, class R>
class EntryByEntry {
 public:
  HWY_INLINE Forward forward(const R& rule, float* table, const Rows& rows, size_t row) {
    const OneFloat d;
    const auto add = [&](size_t entry, OneVector& score, OneVector& reach) HWY_ATTR {
      __builtin_prefetch(table + rows.slots[entry + kLookAhead] * R::kPlanes);
      add_feature(rule, Cell<OneFloat>{table + rows.slots[entry] * R::kPlanes, 1},
                  hn::Set(d, kValued ? rows.values[entry] : 1.0F), hn::Set(d, 1), score, reach);
    };
    OneVector score[2] = {hn::Zero(d), hn::Zero(d)};  // two chains of additions run side by side
    OneVector reach[2] = {hn::Zero(d), hn::Zero(d)};
    size_t entry = rows.starts[row];
    const size_t end = rows.starts[row + 1];
    for (; entry + 1 < end; entry += 2) {
      add(entry, score[0], reach[0]);
      add(entry + 1, score[1], reach[1]);
    }
    if (entry < end) add(entry, score[0], reach[0]);
    return {hn::GetLane(hn::Add(score[0], score[1])), hn::GetLane(hn::Add(reach[0], reach[1]))};
  }

  HWY_INLINE void step(const R& rule, float* table, const Rows& rows, size_t row, RowStep by) {
    const OneFloat d;
    for (size_t entry = rows.starts[row], end = rows.starts[row + 1]; entry < end; ++entry) {
      rule.step(Cell<OneFloat>{table + rows.slots[entry] * R::kPlanes, 1},
                hn::Set(d, kValued ? by.slope * rows.values[entry] : by.slope), hn::Set(d, by.rate), hn::Set(d, 1));
    }
  }
};

/// The same for the default rule and entries with values, whose rows tend to be long. The last vector runs on into the
/// next row, with zeros for values. A step adds its changes to the table, so a slot may come more than once.
template <class D = Floats>
class EntriesInVectors {
 public:
  HWY_INLINE Forward forward(const Adagrad& rule, const float* table, const Rows& rows, size_t row) {
    const D d;
    hn::Vec<D> scores = hn::Zero(d);
    hn::Vec<D> reaches = hn::Zero(d);
    const size_t first = rows.starts[row];
    const size_t count = rows.starts[row + 1] - first;
    if (squares_.size() < count + kLanes) squares_.resize(2 * count + kLanes);
    float* squares = squares_.data();
    for (size_t i = 0; i < count; i += kLanes) {
      const uint32_t* slots = rows.slots + first + i;
      for (size_t k = 0; k < kLanes; ++k) __builtin_prefetch(table + 2 * size_t{slots[kLookAhead - kLanes + k]});
      float planes[2 * kLanes];
      const Cell<D> cell{planes, kLanes};
      gather(table, slots, cell);
      hn::StoreU(cell[1], d, squares + i);
      add_feature(rule, cell, values(rows, first + i, count - i), hn::Set(d, 1), scores, reaches);
    }
    return {sum_lanes(d, scores), sum_lanes(d, reaches)};
  }

  HWY_INLINE void step(const Adagrad& rule, float* table, const Rows& rows, size_t row, RowStep by) {
    const D d;
    const size_t first = rows.starts[row];
    const size_t count = rows.starts[row + 1] - first;
    const float* squares = squares_.data();
    for (size_t i = 0; i < count; i += kLanes) {
      float planes[2 * kLanes];
      const Cell<D> cell{planes, kLanes};
      const auto before = hn::LoadU(d, squares + i);
      cell.set(0, hn::Zero(d));
      cell.set(1, before);
      rule.step(cell, hn::Mul(values(rows, first + i, count - i), hn::Set(d, by.slope)), hn::Set(d, by.rate),
                hn::Set(d, 1));
      float changes[2 * kLanes];
      hn::StoreInterleaved2(cell[0], hn::Sub(cell[1], before), d, changes);
      for (size_t k = 0; k < kLanes; ++k) {
        float* pair = table + 2 * size_t{rows.slots[first + i + k]};
        hn::StoreU(hn::Add(hn::LoadU(Two(), pair), hn::LoadU(Two(), changes + 2 * k)), Two(), pair);
      }
    }
  }

 private:
  using Four = hn::Half<D>;
  using Two = hn::Half<Four>;

  static HWY_INLINE hn::Vec<D> values(const Rows& rows, size_t entry, size_t left) {
    return hn::IfThenElseZero(hn::FirstN(D(), left), hn::LoadU(D(), rows.values + entry));
  }

  static HWY_INLINE void gather(const float* table, const uint32_t* slots, Cell<D> cell) {
    const auto pair = [&](size_t i) HWY_ATTR { return hn::LoadU(Two(), table + 2 * size_t{slots[i]}); };
    const auto pairs = [&](size_t i) HWY_ATTR {
      return Combine(D(), Combine(Four(), pair(i + 3), pair(i + 2)), Combine(Four(), pair(i + 1), pair(i)));
    };
    const auto low = pairs(0);
    const auto high = pairs(4);
    cell.set(0, ConcatEven(D(), high, low));
    cell.set(1, ConcatOdd(D(), high, low));
  }

  std::vector<float> squares_;
};

template <bool kValued, class R>
using Entries = std::conditional_t<kValued && hwy::IsSame<R, Adagrad>() && hn::MaxLanes(Floats()) == 8,
                                   EntriesInVectors<>, EntryByEntry<kValued, R>>;

template <bool kValued, class R>
HWY_NOINLINE void descend_rows(R rule, const Updater updater, const LossFunction loss, const Rows rows, float* scores) {
  const Floats d;
  Entries<kValued, R> entries;
  for (size_t r = 0; r < rows.count; ++r) {
    const float* x = rows.dense + r * rows.stride;
    Forward forward = dense_forward(rule, updater, x);
    if (rows.starts != nullptr) {
      const Forward sparse = entries.forward(rule, updater.table.sparse, rows, r);
      forward = {forward.score + sparse.score, forward.reach + sparse.reach};
    }
    if (rows.offsets != nullptr) forward.score += rows.offsets[r];
    scores[r] = forward.score;

    const auto [slope, rate] = row_step(rule, loss, rows, r, forward.score, forward.reach);
    for (size_t j = 0; j < updater.dense_size; j += hn::Lanes(d)) {
      rule.step(Cell<Floats>{updater.table.dense + j, updater.dense_size},
                hn::Mul(hn::LoadU(d, x + j), hn::Set(d, slope)), hn::Set(d, rate), hn::LoadU(d, updater.penalised + j));
    }
    if (rows.starts != nullptr) entries.step(rule, updater.table.sparse, rows, r, {slope, rate});
    rule.tick();
  }
  *updater.clock = rule.clock();
}

/// Calls visit(lanes, cell, share, gradient) for the dense block and for slot_at(0) to slot_at(slots - 1).
template <class SlotAt, class Visit>
HWY_INLINE void for_each_cell(const Updater updater, Table<float> gradient, bool is_packed, size_t slots,
                              SlotAt slot_at, Visit visit) {
  const Floats d;
  const size_t end = HWY_MIN(updater.dense_end, updater.dense_size);
  for (size_t j = updater.dense_first; j < end; j += hn::Lanes(d)) {
    visit(d, Cell<Floats>{updater.table.dense + j, updater.dense_size}, hn::LoadU(d, updater.penalised + j),
          gradient.dense + (is_packed ? j - updater.dense_first : j));
  }
  const auto visit_slots = [&](auto lanes) HWY_ATTR {
    const size_t width = known_width(lanes, updater.table.width);
    for (size_t i = 0; i < slots; ++i) {
      const size_t slot = slot_at(i);
      for (size_t k = 0; k < width; k += hn::Lanes(lanes)) {
        visit(lanes, Cell<decltype(lanes)>{updater.table.sparse + slot * updater.table.planes * width + k, width},
              hn::Set(lanes, 1), gradient.sparse + (is_packed ? i : slot) * width + k);
      }
    }
  };
  updater.table.width == 1 ? visit_slots(OneFloat()) : visit_slots(d);
}

}  // namespace

void descend_kernel(const Updater& updater, const LossFunction& loss, const Rows& rows, float* scores) {
  with_rule(updater, [&](auto rule) HWY_ATTR {
    rows.values != nullptr ? descend_rows<true>(rule, updater, loss, rows, scores)
                           : descend_rows<false>(rule, updater, loss, rows, scores);
  });
}

/// At the end of an epoch the slots are 0, 1, 2 and so on.
void catch_up_kernel(const Updater& updater, const uint32_t* slots, size_t count, bool ends_epoch) {
  with_rule(updater, [&]<class R>(const R rule) HWY_ATTR {
    if (!rule.lazy()) return;
    const auto slot_at = [=](size_t i) { return ends_epoch ? i : size_t{slots[i]}; };
    for_each_cell(updater, updater.table, false, count, slot_at,
                  [&]<class D>(D, auto cell, auto share, float*) HWY_ATTR {
                    rule.catch_up(cell, share);
                    if constexpr (requires { R::kTimePlane; }) {
                      if (ends_epoch) cell.set(R::kTimePlane, hn::Zero(D()));
                    }
                  });
  });
  if (ends_epoch) updater.clock->epoch = updater.clock->time;
}

void step_kernel(const Updater& updater, Table<float> gradient, bool is_packed, float scale,
                 std::span<const uint32_t> slots) {
  with_rule(updater, [&]<class R>(R rule) HWY_ATTR {
    const float rate = rule.rate();
    const auto visit = [&](auto d, auto cell, auto share, float* sum) HWY_ATTR {
      rule.step(cell, hn::Mul(hn::LoadU(d, sum), hn::Set(d, scale)), hn::Set(d, rate), share);
      hn::StoreU(hn::Zero(d), d, sum);
    };
    for_each_cell(updater, gradient, is_packed, slots.size(), [=](size_t i) { return size_t{slots[i]}; }, visit);
    rule.tick();
    *updater.clock = rule.clock();
  });
}

void step_row_kernel(const Updater& shared, const Rows& row, const float* slopes) {
  with_rule(shared, [&]<class R>(R rule) HWY_ATTR {
    const Floats d;
    const Updater updater = shared;  // a copy, which the stores below cannot alias
    const size_t width = updater.table.width;
    const FloatVector rate = hn::Set(d, rule.rate());
    const auto step_feature = [&](float* weights, size_t plane_size, float x, float share) HWY_ATTR {
      for (size_t k = 0; k < width; k += hn::Lanes(d)) {
        rule.step(Cell<Floats>{weights + k, plane_size}, hn::Mul(hn::LoadU(d, slopes + k), hn::Set(d, x)), rate,
                  hn::Set(d, share));
      }
    };
    // Scoring goes forwards, so this starts with the weights that the cache still has, and ends with the next ones due.
    for (size_t j = row.columns; j-- > 0;)
      step_feature(updater.table.dense + j * width, updater.dense_size, row.dense[j], updater.penalised[j * width]);
    const std::span<const uint32_t> slots = row.all_slots();
    for (size_t i = 0; i < slots.size(); ++i)
      step_feature(updater.table.slot(slots[i]), width, row.value(row.starts[0] + i), 1);
    rule.tick();
    *updater.clock = rule.clock();
  });
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(descend_kernel);
HWY_EXPORT(catch_up_kernel);
HWY_EXPORT(step_kernel);
HWY_EXPORT(step_row_kernel);

void descend(const Updater& updater, const LossFunction& loss, const Rows& rows, float* scores) {
  HWY_DYNAMIC_DISPATCH(descend_kernel)(updater, loss, rows, scores);
}
void catch_up(const Updater& updater, std::span<const uint32_t> slots) {
  HWY_DYNAMIC_DISPATCH(catch_up_kernel)(updater, slots.data(), slots.size(), false);
}
void catch_up_all(const Updater& updater, size_t slots) {
  HWY_DYNAMIC_DISPATCH(catch_up_kernel)(updater, nullptr, slots, true);
}
void step(const Updater& updater, Table<float> gradient, float scale, std::span<const uint32_t> slots) {
  HWY_DYNAMIC_DISPATCH(step_kernel)(updater, gradient, false, scale, slots);
}

void step_row(const Updater& updater, const Rows& row, const float* slopes) {
  HWY_DYNAMIC_DISPATCH(step_row_kernel)(updater, row, slopes);
}
void step_packed(const Updater& updater, float* gradient, float scale, std::span<const uint32_t> slots) {
  const size_t dense_floats = HWY_MIN(updater.dense_end, updater.dense_size) - updater.dense_first;
  HWY_DYNAMIC_DISPATCH(step_kernel)(updater, {gradient, gradient + dense_floats, updater.table.width, 1}, true, scale,
                                    slots);
}

}  // namespace schuss::kernels
#endif
