// The update rules, for any number of lanes. Highway compiles this once a target.
//
// A rule has step(), which takes a gradient g, and catch_up(), which applies the penalty that a weight owes.
// In both, `share` is 1 for a penalised weight and 0 for the intercept.

#if defined(SCHUSS_KERNELS_UPDATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SCHUSS_KERNELS_UPDATE_INL_H
#undef SCHUSS_KERNELS_UPDATE_INL_H
#else
#define SCHUSS_KERNELS_UPDATE_INL_H
#endif

#include "kernels/loss-inl.h"
#include "kernels/update.h"

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {

/// Some neighbouring weights (plane 0) and their state.
template <class D>
struct Cell {
  float* weights;
  size_t plane_size;

  HWY_INLINE hn::Vec<D> operator[](size_t plane) const { return hn::LoadU(D(), weights + plane * plane_size); }
  HWY_INLINE void set(size_t plane, hn::Vec<D> value) const { hn::StoreU(value, D(), weights + plane * plane_size); }
};

/// Moves x towards zero by `amount`, but not past it.
template <class V>
HWY_INLINE V soft_threshold(V x, V amount) {
  return hn::Sub(x, hn::Clamp(x, hn::Neg(amount), amount));
}

/// A moving average without new terms would sink into the subnormal numbers, which many processors take long over.
template <class D, class V>
HWY_INLINE V unless_tiny(D d, V x) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), hn::Set(d, 1e-30F)), x);
}

/// The schedule, and what all rules have in common.
class Rule {
 public:
  static constexpr size_t kPlanes = 4;
  static constexpr bool kDamped = false;  ///< It has pace(), and single-row steps are held back from overshooting.

  Rule(const UpdateRule& rule, const Clock& clock)
      : rule_(rule),
        clock_(clock),
        l1_(static_cast<float>(rule.l1)),
        l2_(static_cast<float>(rule.l2)),
        rate_(rule.rate_at(clock.steps)) {}

  const Clock& clock() const { return clock_; }
  float rate() const { return static_cast<float>(rate_); }
  bool lazy() const { return rule_.penalised(); }
  void tick() { advance(rate_); }

 protected:
  void advance(double duration) {
    clock_.time += duration;
    ++clock_.steps;
    if (rule_.decay > 0) rate_ = rule_.rate_at(clock_.steps);
  }

  /// The time since the cell's last visit, which it keeps in `plane`.
  template <class D, class V>
  HWY_INLINE V take_elapsed(Cell<D> cell, size_t plane, V share) const {
    const V now = hn::Set(D(), static_cast<float>(clock_.time - clock_.epoch));
    const V elapsed = hn::Mul(share, hn::Sub(now, cell[plane]));
    cell.set(plane, now);
    return elapsed;
  }

  /// The proximal step of length t: the v that minimises (v - w)^2 / 2t + penalty(v).
  template <class D, class V>
  HWY_INLINE void shrink(Cell<D> cell, V t) const {
    const D d;
    const V shrunk = soft_threshold(cell[0], hn::Mul(t, hn::Set(d, l1_)));
    cell.set(0, hn::Div(shrunk, hn::MulAdd(t, hn::Set(d, l2_), hn::Set(d, 1))));
  }

  UpdateRule rule_;
  Clock clock_;
  float l1_;
  float l2_;
  double rate_;
};

/// w <- (1 - rate l2) w - rate g, exactly. That is a step of rate / (1 - rate l2), then the factor 1 - rate l2. The
/// clock runs so that the factors of any number of steps multiply to e^(-l2 time).
class Plain : public Rule {
 public:
  static constexpr size_t kPlanes = 2;
  static constexpr size_t kTimePlane = 1;

  Plain(const UpdateRule& rule, const Clock& clock) : Rule(rule, clock) { prepare(); }

  void tick() {
    advance(duration_);
    if (rule_.decay > 0) prepare();
  }
  template <class D, class V>
  HWY_INLINE void step(Cell<D> cell, V g, V rate, V share) const {
    const V lengthened = hn::MulAdd(hn::Mul(rate, share), hn::Set(D(), surplus_), rate);
    cell.set(0, hn::NegMulAdd(lengthened, g, cell[0]));
  }
  template <class D, class V>
  HWY_INLINE void catch_up(Cell<D> cell, V share) const {
    const D d;
    const V elapsed = take_elapsed(cell, kTimePlane, share);
    if (l2_ == 0) {
      shrink(cell, elapsed);
      return;
    }
    const V change = hn::Expm1(d, hn::Mul(elapsed, hn::Set(d, -l2_)));
    cell.set(0, soft_threshold(hn::MulAdd(change, cell[0], cell[0]), hn::Mul(change, hn::Set(d, -l1_ / l2_))));
  }

 private:
  void prepare() {
    const double shrinkage = rate_ * rule_.l2;
    duration_ = shrinkage > 0 ? -std::log1p(-shrinkage) / rule_.l2 : rate_;
    surplus_ = static_cast<float>(shrinkage / (1 - shrinkage));
  }

  double duration_ = 0;
  float surplus_ = 0;
};

/// The heavy ball: v <- 0.9 v + g, w <- w - rate v.
class Momentum : public Rule {
 public:
  using Rule::Rule;
  static constexpr size_t kTimePlane = 3;

  template <class D, class V>
  HWY_INLINE void step(Cell<D> cell, V g, V rate, V /*share*/) const {
    const V velocity = unless_tiny(D(), hn::MulAdd(cell[1], hn::Set(D(), kKept), g));
    cell.set(1, velocity);
    cell.set(0, hn::NegMulAdd(rate, velocity, cell[0]));
  }
  template <class D, class V>
  HWY_INLINE void catch_up(Cell<D> cell, V share) const {
    shrink(cell, hn::Mul(take_elapsed(cell, kTimePlane, share), hn::Set(D(), 1 / (1 - kKept))));
  }

 private:
  static constexpr float kKept = 0.9F;
};

/// Kingma and Ba: moving averages m of g and v of g^2, corrected for their start at 0; w <- w - rate m / sqrt(v).
class Adam : public Rule {
 public:
  static constexpr size_t kTimePlane = 3;

  Adam(const UpdateRule& rule, const Clock& clock) : Rule(rule, clock) { prepare(); }

  void tick() {
    advance(rate_);
    prepare();
  }
  template <class D, class V>
  HWY_INLINE void step(Cell<D> cell, V g, V rate, V /*share*/) const {
    const D d;
    const V mean = unless_tiny(d, hn::MulAdd(hn::Sub(g, cell[1]), hn::Set(d, 1 - kMeanKept), cell[1]));
    cell.set(1, mean);
    cell.set(2, unless_tiny(d, hn::MulAdd(hn::MulSub(g, g, cell[2]), hn::Set(d, 1 - kSquareKept), cell[2])));
    cell.set(0, hn::NegMulAdd(hn::Mul(rate, hn::Set(d, mean_correction_)), hn::Div(mean, spread(cell)), cell[0]));
  }
  template <class D, class V>
  HWY_INLINE void catch_up(Cell<D> cell, V share) const {
    shrink(cell, hn::Div(take_elapsed(cell, kTimePlane, share), spread(cell)));
  }

 private:
  static constexpr float kMeanKept = 0.9F;
  static constexpr float kSquareKept = 0.999F;

  template <class D>
  HWY_INLINE hn::Vec<D> spread(Cell<D> cell) const {
    return hn::Add(hn::Sqrt(hn::Mul(cell[2], hn::Set(D(), square_correction_))), hn::Set(D(), 1e-8F));
  }
  void prepare() {
    if (clock_.steps > 20000) return;  // both corrections have reached 1
    const auto correction = [&](double kept) {
      return 1 / (1 - std::pow(kept, static_cast<double>(clock_.steps + 1)));
    };
    mean_correction_ = static_cast<float>(correction(kMeanKept));
    square_correction_ = static_cast<float>(correction(kSquareKept));
  }

  float mean_correction_ = 1;
  float square_correction_ = 1;
};

/// Duchi, Hazan and Singer: G <- G + g^2, w <- w - rate g / sqrt(prior + G).
class Adagrad : public Rule {
 public:
  using Rule::Rule;
  static constexpr size_t kPlanes = 2;
  static constexpr bool kDamped = true;

  static constexpr bool lazy() { return false; }
  template <class D>
  HWY_INLINE hn::Vec<D> pace(Cell<D> cell) const {
    return hn::ApproximateReciprocalSqrt(hn::Add(cell[1], hn::Set(D(), rule_.prior)));
  }
  template <class D, class V>
  HWY_INLINE void step(Cell<D> cell, V g, V rate, V /*share*/) const {
    const V squares = cell[1];
    const V new_pace = hn::ApproximateReciprocalSqrt(hn::MulAdd(g, g, hn::Add(squares, hn::Set(D(), rule_.prior))));
    cell.set(0, hn::NegMulAdd(hn::Mul(rate, g), new_pace, cell[0]));
    cell.set(1, hn::MulAdd(g, g, squares));
  }
  template <class D, class V>
  HWY_INLINE void catch_up(Cell<D> /*cell*/, V /*share*/) const {}
};

/// McMahan's FTRL-Proximal. With r = sqrt(prior + G): z <- z + rate g - (change in r) w, and
/// w = -soft_threshold(z, l1 time) / (r + l2 time). Plane 1 holds r - sqrt(prior), which starts at 0.
class Ftrl : public Rule {
 public:
  static constexpr bool kDamped = true;

  Ftrl(const UpdateRule& rule, const Clock& clock) : Rule(rule, clock), first_root_(std::sqrt(rule.prior)) {}

  static constexpr bool lazy() { return true; }
  template <class D>
  HWY_INLINE hn::Vec<D> pace(Cell<D> cell) const {
    return hn::ApproximateReciprocal(hn::Add(cell[1], hn::Set(D(), first_root_)));
  }
  template <class D, class V>
  HWY_INLINE void step(Cell<D> cell, V g, V rate, V /*share*/) const {
    const V root = hn::Add(cell[1], hn::Set(D(), first_root_));
    const V growth = hn::Sub(hn::Sqrt(hn::MulAdd(g, g, hn::Mul(root, root))), root);
    cell.set(1, hn::Add(cell[1], growth));
    cell.set(kLeaderPlane, hn::Add(cell[kLeaderPlane], hn::NegMulAdd(growth, cell[0], hn::Mul(rate, g))));
  }
  template <class D, class V>
  HWY_INLINE void catch_up(Cell<D> cell, V share) const {
    const D d;
    const V time = hn::Mul(share, hn::Set(d, static_cast<float>(clock_.time)));
    const V stiffness = hn::MulAdd(time, hn::Set(d, l2_), hn::Add(cell[1], hn::Set(d, first_root_)));
    cell.set(0, hn::Div(soft_threshold(hn::Neg(cell[kLeaderPlane]), hn::Mul(time, hn::Set(d, l1_))), stiffness));
  }

 private:
  float first_root_;
};

/// Adds a feature's share to a row's score and reach.
template <class R, class D, class V>
HWY_INLINE void add_feature(const R& rule, Cell<D> cell, V x, V share, V& score, V& reach) {
  if (rule.lazy()) rule.catch_up(cell, share);
  score = hn::MulAdd(x, cell[0], score);
  if constexpr (R::kDamped) reach = hn::MulAdd(hn::Mul(x, x), rule.pace(cell), reach);
}

/// The implicit step for a quadratic of this curvature: however high the rate, the score stops short of the label.
template <class D, class V>
HWY_INLINE V damped_rate(D d, V rate, V curvature, V reach) {
  return hn::Div(rate, hn::MulAdd(hn::Mul(rate, curvature), reach, hn::Set(d, 1)));
}

struct RowStep {
  float slope;
  float rate;
};

/// The step for one row. Its `reach` is how far a step of unit rate and slope would move its score.
template <class R>
HWY_INLINE RowStep row_step(const R& rule, const LossFunction& loss, const Rows& rows, size_t row, float score,
                            float reach) {
  const OneFloat d;
  const auto h = hn::Set(d, score);
  const auto y = hn::Set(d, rows.labels[row]);
  float slope = hn::GetLane(loss_slope(d, loss, h, y));
  float curvature = hn::GetLane(loss_curvature(d, loss, h, y));
  if (rows.weights != nullptr) {
    slope *= rows.weights[row];
    curvature *= rows.weights[row];
  }
  if constexpr (!R::kDamped) return {slope, rule.rate()};
  return {slope, hn::GetLane(damped_rate(d, hn::Set(d, rule.rate()), hn::Set(d, curvature), hn::Set(d, reach)))};
}

/// Calls body(rule) with the rule that the updater asks for.
template <class Body>
void with_rule(const Updater& updater, Body body) {
  const UpdateRule& rule = updater.rule;
  if (rule.follows_leader()) {
    body(Ftrl(rule, *updater.clock));
  } else if (rule.kind == Update::kPlain) {
    body(Plain(rule, *updater.clock));
  } else if (rule.kind == Update::kMomentum) {
    body(Momentum(rule, *updater.clock));
  } else if (rule.kind == Update::kAdam) {
    body(Adam(rule, *updater.clock));
  } else {
    body(Adagrad(rule, *updater.clock));
  }
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
