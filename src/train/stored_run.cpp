#include "train/stored_run.h"

#include "base/archive.h"
#include "base/fail.h"
#include "base/text.h"
#include "cuda/cuda_passes.h"
#include "train/early_stopping.h"
#include "train/outcome.h"
#include "train/plan.h"
#include "train/row_set.h"
#include "train/settings.h"
#include "train/sharded_pass.h"
#include "train/stepper.h"
#include "train/stored_pass.h"

namespace schuss {
namespace {

constexpr uint64_t kMostPasses = 1000;

/// A run that can stop between any two windows or passes, and go on from there to the same result.
class StoredRun {
 public:
  StoredRun(Session& session, Problem& problem, const Resumption& resumed)
      : session_(session),
        options_(session.options()),
        known_(resumed.start ? &*resumed.start : nullptr),
        problem_(problem),
        passes_(session.pool()) {
    session.summary().rows = problem_.rows();
    session.summary().shard_rows = problem_.shard_rows();
    session.summary().left_out = problem_.reading().left_out;
    resumed.run && !resumed.run->progress.empty() ? restore(*resumed.run) : begin();
    const Records watched = !problem_.validation().empty() ? problem_.validation()
                            : plan_.held_out > 0           ? Records(problem_.survey().sample).first(plan_.held_out)
                            : plan_.stops_early            ? problem_.survey().few()
                                                           : Records();
    validation_ = Dataset(watched, problem_.featuriser(), session.pool());
  }

  ModelData run() {
    try {
      session_.begin_stage("learning");
      while (phase_ == Phase::kDescent) descend();
      while (phase_ == Phase::kHeldOutRows) learn_held_out_rows();
      if (phase_ == Phase::kLbfgs) solve();
      return conclude_run();
    } catch (const Divergence&) {
      summarise(model_so_far());
      throw;
    }
  }

 private:
  enum class Phase : uint8_t { kDescent, kHeldOutRows, kLbfgs, kDone };

  void begin() {
    plan_ = make_plan(session_, problem_, known_);
    monitor_ = monitor_for(options_, problem_.rows());
    const bool is_large = !problem_.survey().sample_is_everything;
    const bool is_network = problem_.shape().kind == ModelKind::kMlp;
    stopping_ = is_batch() ? EarlyStopping(1e-4, 40)
                : is_large ? EarlyStopping(1e-3, is_network ? 2 : 1)
                           : EarlyStopping(2e-4, 8);
    phase_ = plan_.descends ? Phase::kDescent : Phase::kLbfgs;
    build();
    if (is_batch()) return steady_batch_steps();
    if (known_ == nullptr || !descent_) return;
    const Batch batch = problem_.featuriser().batch_of(problem_.survey().few());
    descent_->gain_confidence(batch.rows(), static_cast<double>(known_->rows) / static_cast<double>(batch.count));
  }

  /// An adaptive rule takes a step of full size along the faintest gradient, and so would magnify the rounding of a sum
  /// until the result depended on the shards. This keeps each weight's step within that of Newton's method.
  void steady_batch_steps() {
    if (!descent_->settings().rule.is_adaptive()) return;
    const Shape shape = problem_.shape();
    const Target& target = problem_.target();
    const double curvature = target.has_classes() ? 0.5 / static_cast<double>(target.classes.size()) : 1;
    Weights roots(shape);
    const std::vector<double> squares = second_moments(problem_, session_.pool()).diagonal;
    for (size_t j = 0; j < squares.size(); ++j) {
      float* feature = j < shape.columns ? &roots.values[j * shape.width] : roots.table().slot(j - shape.columns);
      std::fill_n(feature, shape.width, static_cast<float>(plan_.rate * curvature * squares[j]));
    }
    roots.set_intercepts(std::vector<float>(shape.score_width(), static_cast<float>(plan_.rate * curvature)));
    descent_->gain_confidence(roots);
  }

  /// Makes the optimiser of the current phase, as at its start.
  void build() {
    if (problem_.engine() != nullptr && plan_.descends && !is_batch())
      sharded_passes_.emplace(session_, problem_, descent_settings(session_, problem_, plan_), plan_.uses_lbfgs);
    Weights start = known_ != nullptr ? known_->weights : starting_weights(problem_, options_);
    if (phase_ == Phase::kLbfgs) {
      start_lbfgs(std::move(start));
      return;
    }
    descent_ = std::make_unique<Descent>(descent_settings(session_, problem_, plan_), start);
    descent_->extend(problem_.shape().slots, problem_.reading().vocabulary->own_slots());
  }

  void start_lbfgs(Weights start) {
    start.extend(problem_.shape().slots);
    lbfgs_ =
        std::make_unique<Lbfgs>(std::move(start), plan_.tuning.penalty, lbfgs_tolerance(options_, problem_, plan_));
    descent_.reset();
    phase_ = Phase::kLbfgs;
  }

  bool is_batch() const { return method_of(options_) == Method::kBatch; }
  /// Many rows were each seen once or twice, so the held-out ones need one pass. Few rows need several, mixed.
  bool mixes_held_out_rows() const { return problem_.survey().sample_is_everything || is_batch(); }
  RankRange training_range() const {
    return {.first = plan_.held_out > 0 ? problem_.rank_after(plan_.held_out) + 1 : 0};
  }

  void descend() {
    make_pass(training_range());
    const bool is_best = validation_.parts() > 0 && validate();
    if (!plan_.stops_early) {
      if (pass_ < options_.passes.value_or(1)) return;
      stop_reason_ =
          options_.passes ? fmt::format("made the {} asked for", counted(pass_, "pass")) : "learned each new row once";
      phase_ = Phase::kDone;
      if (plan_.uses_lbfgs)
        start_lbfgs(plan_.tuning.nearby ? *std::exchange(plan_.tuning.nearby, {}) : descent_->result());
      return;
    }
    const uint64_t most_passes =
        is_batch() ? kMostPasses : std::clamp<uint64_t>(1'000'000 / problem_.rows(), 50, kMostPasses);
    if (!stopping_.should_stop() && pass_ < most_passes) {
      if (is_best) best_descent_ = std::make_unique<Descent>(*descent_);
      return;
    }
    stop_reason_ = pass_ >= most_passes
                       ? fmt::format("reached the limit of {} while still improving", counted(pass_, "pass"))
                   : is_best ? fmt::format("the validation loss stopped improving at pass {}", pass_)
                             : fmt::format("the validation loss was lowest after pass {}", stopping_.best_pass());
    if (!is_best && best_descent_) descent_ = std::move(best_descent_);
    best_descent_.reset();
    if (sharded_passes_) sharded_passes_->restart();
    // A linear model settles with more passes, where the others would go on to overfit.
    last_pass_ = pass_ + (problem_.shape().is_linear() ? std::max(stopping_.best_pass() / 2, stopping_.patience())
                                                       : 1 + stopping_.best_pass() / 8);
    stopping_ = {};
    phase_ = plan_.held_out > 0 ? Phase::kHeldOutRows : Phase::kDone;
  }

  /// Returns whether this pass is the best so far.
  bool validate() {
    Predictions predictions = predict(validation_, descent_->result(), session_.pool());
    const double cost = predictions.mean_cost(problem_.target().loss_function());
    monitor_.add_validation(cost * problem_.target().cost_unit(), session_.seconds());
    const bool is_best = stopping_.add(cost);
    if (is_best && plan_.held_out > 0) plan_.tuning.held_out = std::move(predictions);
    return is_best;
  }

  void learn_held_out_rows() {
    if (!mixes_held_out_rows()) {
      make_pass({.last = problem_.rank_after(plan_.held_out)});
      --pass_;  // which was over a few rows only
      phase_ = Phase::kDone;
      return;
    }
    make_pass({});
    // A rule with inertia swings about the minimum, so the last pass need not be the best.
    const Dataset sample(problem_.survey().few(), problem_.featuriser(), session_.pool());
    const Predictions predictions = predict(sample, descent_->result(), session_.pool());
    if (stopping_.add(predictions.mean_cost(problem_.target().loss_function())))
      best_descent_ = std::make_unique<Descent>(*descent_);
    if (pass_ < last_pass_) return;
    if (best_descent_) descent_ = std::move(best_descent_);
    phase_ = Phase::kDone;
  }

  void make_pass(RankRange range) {
    checkpoint_if_needed();
    if (is_batch()) {
      make_batch_step(range);
    } else if (sharded_passes_) {
      while (window_ < sharded_passes_->merges()) {
        sharded_passes_->learn(pass_, window_, range, *descent_, monitor_);
        report(static_cast<double>(++window_) / static_cast<double>(sharded_passes_->merges()));
        checkpoint_if_needed();
      }
    } else {
      const PassOrder order(problem_.store(), session_.seed(),
                            options_.no_shuffle ? std::nullopt : std::optional(pass_), range);
      expect_well_formed(window_ <= order.windows());  // as a checkpoint gave it
      const bool is_on_gpu = options_.device == Device::kCuda && method_of(options_) == Method::kMinibatch;
      is_on_gpu ? learn_on_gpu(order) : learn_on_cpu(order);
    }
    window_ = 0;
    ++pass_;
    monitor_.end_pass();
  }

  void learn_on_cpu(const PassOrder& order) {
    const auto learn = [&](const kernels::Rows& rows) {
      stepper_.learn(rows, problem_.target().cost_unit(), session_.seconds(), *descent_, monitor_);
    };
    passes_.run(order, window_, problem_.featuriser(), learn, [&] {
      report(static_cast<double>(++window_) / static_cast<double>(order.windows()));
      checkpoint_if_needed();
    });
    descent_->finish_step();
  }

  void learn_on_gpu(const PassOrder& order) {
    if (!gpu_passes_)
      gpu_passes_.emplace(problem_.store(), problem_.featuriser(), *descent_,
                          options_.device_memory.value_or(UINT64_MAX), session_.pool());
    while (window_ < order.windows()) {
      window_ = gpu_passes_->learn(order, window_, *descent_);
      record_costs(gpu_passes_->costs(), gpu_passes_->row_weights(), problem_.target().cost_unit(), session_.seconds(),
                   monitor_);
      report(static_cast<double>(window_) / static_cast<double>(order.windows()));
      checkpoint_if_needed();
    }
  }

  void make_batch_step(RankRange range) {
    if (!objective_ || range.first != objective_first_rank_) make_objective(range, problem_.target().loss_function());
    const Weights weights = descent_->latest();
    Weights gradient(weights.shape);
    const double loss = objective_->evaluate(weights, gradient);
    record_batch(loss, loss + plan_.tuning.penalty.value(weights));
    descent_->step(gradient);
  }

  void solve() {
    monitor_.end_steps(session_.seconds());
    if (plan_.descends) session_.begin_stage("finishing");
    make_objective({}, smooth_loss(problem_.target()));
    const Preconditioner preconditioner =
        preconditioner_for(second_moments(problem_, session_.pool()), problem_.target(), plan_.tuning.penalty);
    const uint64_t most =
        options_.passes.value_or(plan_.descends || !problem_.shape().is_linear() ? kMostPasses / 2 : 5 * kMostPasses);
    for (; pass_ < most && !lbfgs_->converged(); ++pass_) {
      checkpoint_if_needed();
      lbfgs_->advance(*objective_, preconditioner);
      record_batch(lbfgs_->loss(), lbfgs_->value());
    }
    stop_reason_ = lbfgs_->converged() ? "L-BFGS converged"
                   : options_.passes   ? fmt::format("made the {} asked for", counted(pass_, "pass"))
                                       : fmt::format("L-BFGS reached its limit of {}", counted(pass_, "pass"));
  }

  void make_objective(RankRange range, const kernels::LossFunction& loss) {
    objective_.reset();  // first, since it may fill the GPU
    objective_ = RowSet(session_, problem_, range).objective(loss);
    objective_first_rank_ = range.first;
  }

  void record_batch(double loss, double objective) {
    if (!std::isfinite(objective)) fail<Divergence>("the cost overflowed in pass {}", pass_ + 1);
    const double unit = problem_.target().cost_unit();
    monitor_.add_batch(loss * unit, objective * unit, session_.seconds());
    report(1);
  }

  void report(double share_of_pass) {
    std::optional<double> share = share_of_pass;
    if (options_.passes) share = (static_cast<double>(pass_) + share_of_pass) / static_cast<double>(*options_.passes);
    if (!options_.passes && (is_batch() || lbfgs_)) share.reset();
    session_.report(monitor_.rows(), share, pass_ + 1, &monitor_);
  }

  ModelData model_so_far() const {
    ModelData model = problem_.model_with(lbfgs_ ? lbfgs_->weights() : descent_->result());
    Options used = options_;
    used.loss = model.target.loss;
    used.method = method_of(options_);
    used.l2 = plan_.tuning.penalty.l2;
    used.passes = pass_;
    if (problem_.engine() != nullptr) used.shards = problem_.shard_rows().size();
    if (sharded_passes_) used.merges = sharded_passes_->merges();
    if (plan_.descends) describe_descent(descent_settings(session_, problem_, plan_), used);
    model.settings = settings_of(used, options_);
    return model;
  }

  void summarise(const ModelData& model) {
    if (!lbfgs_) monitor_.end_steps(session_.seconds());
    Summary& summary = session_.summary();
    summary.passes = pass_;
    summary.stop_reason = stop_reason_;
    summary.symptoms.stopped_itself = lbfgs_ ? lbfgs_->converged() : plan_.stops_early && pass_ < kMostPasses;
    summarise_run(session_, model, monitor_, problem_.featuriser().batch_of(problem_.survey().few()));
  }

  ModelData conclude_run() {
    ModelData model = model_so_far();
    Evidence evidence{.survey = problem_.survey(), .coding = problem_.coding(), .validation = problem_.judged_rows()};
    if (problem_.validation().empty()) evidence.held_out = plan_.tuning.held_out;
    judge(session_, evidence, model);
    // L-BFGS has no validation between its passes, but the search has measured where it leads.
    if (lbfgs_ && !plan_.tuning.held_out.labels.empty()) {
      monitor_.add_validation(plan_.tuning.held_out.mean_cost(model.target.loss_function()) * model.target.cost_unit(),
                              session_.seconds());
    }
    summarise(model);
    return model;
  }

  void transfer(auto& archive) {
    archive(pass_, last_pass_, window_, stopping_, monitor_, stop_reason_);
    lbfgs_ ? archive(*lbfgs_) : archive(*descent_);
    if (best_descent_) archive(*best_descent_);
    if (sharded_passes_) archive(*sharded_passes_);
  }

  void checkpoint_if_needed() {
    const bool stops = session_.stop_requested();
    if ((stops || session_.checkpoint_is_due()) && options_.output) {
      ArchiveWriter archive;
      archive(plan_, phase_, best_descent_ != nullptr);
      transfer(archive);
      ModelData model = model_so_far();
      measure_spreads(problem_.featuriser().batch_of(problem_.survey().few()), model);
      session_.save_checkpoint(model.weights.is_finite() ? &model : nullptr,
                               {.fingerprint = problem_.fingerprint(), .progress = std::string(archive.bytes())});
    }
    if (stops) throw Interrupted("interrupted");
  }

  void restore(const RunState& state) {
    if (state.fingerprint != problem_.fingerprint())
      fail("the checkpoint was made from other data. Give the same data, or leave out --resume");
    ArchiveReader archive(state.progress);
    bool has_best = false;
    archive(plan_, phase_, has_best);
    expect_well_formed(phase_ < Phase::kDone && plan_.held_out <= problem_.survey().sample.size());
    plan_.check(problem_.target().loss_function(), phase_ == Phase::kLbfgs);
    expect_well_formed(!plan_.tuning.nearby || plan_.tuning.nearby->shape == problem_.shape());
    problem_.set_scaling(plan_.tuning.scaling);
    build();
    if (has_best && descent_) best_descent_ = std::make_unique<Descent>(*descent_);
    transfer(archive);
    for (const Descent* descent : {descent_.get(), best_descent_.get()})
      expect_well_formed(descent == nullptr || descent->shape().slots >= problem_.shape().slots);
    expect_well_formed(archive.done() && (plan_.stops_early || phase_ != Phase::kHeldOutRows));
  }

  Session& session_;
  const Options& options_;
  const ModelData* known_;
  Problem& problem_;
  Dataset validation_;
  StoredPasses passes_;
  std::optional<CudaPasses> gpu_passes_;
  Stepper stepper_;
  std::unique_ptr<Objective> objective_;
  uint64_t objective_first_rank_ = 0;

  // What a checkpoint holds
  Plan plan_;
  Phase phase_ = Phase::kDescent;
  uint64_t pass_ = 0;  // passes made
  uint64_t last_pass_ = 0;
  uint64_t window_ = 0;  // or on shards, the merges of this pass
  std::optional<ShardedPasses> sharded_passes_;
  EarlyStopping stopping_;
  CostMonitor monitor_;
  std::string stop_reason_;
  std::unique_ptr<Descent> descent_;
  std::unique_ptr<Descent> best_descent_;
  std::unique_ptr<Lbfgs> lbfgs_;
};

}  // namespace

ModelData train_on_stored_rows(Session& session, Input& input, const Resumption& resumed) {
  Problem problem(session, input, resumed.start ? &*resumed.start : nullptr);
  return StoredRun(session, problem, resumed).run();
}

ModelData train_on_problem(Session& session, Problem& problem) { return StoredRun(session, problem, {}).run(); }

}  // namespace schuss
