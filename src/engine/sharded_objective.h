#pragma once

#include "data/pass_order.h"
#include "engine/engine.h"
#include "engine/site.h"

namespace schuss {

/// The loss and its gradient, summed over rows.
struct GradientRound {
  static constexpr RoundKind kKind = RoundKind::kGradient;

  struct Setup {
    FeatureRecipe features;
    uint64_t seed = 0;
    Verbatim<RankRange> range;
    Verbatim<kernels::LossFunction> loss;

    void serialize(auto& archive) { archive(features, seed, range, loss); }
  };

  struct Sum {
    double cost = 0;
    double weight = 0;
    Weights gradient;

    void add(Sum& later, ThreadPool& pool);
    void serialize(auto& archive) { archive(cost, weight, gradient); }
  };

  Lent<Setup> setup;  ///< Empty where the sites have it.
  Lent<Weights> weights;

  void map(Site& site, const Emit<Sum>& emit) const;
  void serialize(auto& archive) { archive(setup, weights); }
};

/// An objective whose every evaluation is one round.
class ShardedObjective : public Objective {
 public:
  ShardedObjective(Engine& engine, GradientRound::Setup setup, ThreadPool& pool)
      : engine_(engine), setup_(std::move(setup)), pool_(pool), job_(engine.new_job()) {}

  double evaluate(const Weights& weights, Weights& gradient) override;

 private:
  Engine& engine_;
  GradientRound::Setup setup_;
  ThreadPool& pool_;
  uint64_t job_;
};

}  // namespace schuss
