#include "train/stream_run.h"

#include <array>

#include "base/archive.h"
#include "base/fail.h"
#include "base/text.h"
#include "features/fit_target.h"
#include "formats/reader.h"
#include "model/scores.h"
#include "train/label_gate.h"
#include "train/label_order.h"
#include "train/outcome.h"
#include "train/settings.h"
#include "train/stepper.h"
#include "train/stream_start.h"
#include "train/surveyor.h"
#include "train/validation_file.h"

namespace schuss {
namespace {

constexpr Surveyor::Limits kStreamSample{.sample_rows = 4096, .sample_bytes = size_t{2} << 20, .labels_only = true};

uint64_t fingerprint_of_start(const Input& input) {
  return input.head().empty() ? 0 : hash_bytes(input.head().front().text());
}

class StreamRun {
 public:
  StreamRun(Session& session, Input& input, const Resumption& resumed)
      : session_(session), options_(session.options()), input_(input), fingerprint_(fingerprint_of_start(input)) {
    if (resumed.run && !resumed.run->progress.empty()) {
      restore(*resumed.run, resumed.start);
      return;
    }
    StreamStart start = start_stream(session, input, resumed.start ? &*resumed.start : nullptr);
    model_ = std::move(start.model);
    coding_.weight_factor = start.weight_factor;
    running_scales_ = std::move(start.running_scales);
    rate_ = start.rate;
    lacks_confidence_ = resumed.start.has_value();
    build();
    monitor_ = monitor_for(options_, 0);
  }

  ModelData run() {
    check_validation_file(session_, model_.schema);
    Reader reader(model_.schema, *model_.vocabulary, labels_, Purpose::kLearn, options_.skip_bad_rows);
    const auto prepare = [&](const Chunk&, const Block& block, Ticket ticket) {
      surveyor_->prepare(block.records, ticket.slot);
    };
    const auto consume = [&](const Block& block, Ticket ticket) {
      const size_t known = std::min<uint64_t>(rows_to_pass_over_, block.records.size());
      rows_to_pass_over_ -= known;
      if (known < block.records.size()) learn(Records(block.records).subspan(known), ticket.slot);
      session_.report(reader.rows(), share_read(input_, block.input_position), 1, &monitor_);
      if (session_.checkpoint_is_due()) save_checkpoint();
    };
    try {
      session_.begin_stage("learning");
      reader.read(input_, session_.pool(),
                  {prepare, consume, [&](std::string_view spelling) { return admit_label(spelling); }});
      session_.stop_if_requested();  // Ctrl-C ends a pipe's writer too, which can look like the end of the data
      session_.summary().left_out = reader.left_out();
      return conclude();
    } catch (const Interrupted&) {
      save_checkpoint();
      throw;
    } catch (const Divergence&) {
      summarise(snapshot(descent_->latest()));
      throw;
    }
  }

 private:
  /// A batch and the costs that its rows had before their updates.
  struct Learned {
    Batch batch;
    Buffer<float> costs;
  };

  void build() {
    layout_ = model_.schema.layout();
    DescentSettings settings = descent_settings(options_, model_.target, *model_.vocabulary,
                                                {options_.l1.value_or(0), options_.l2.value_or(0)}, 0);
    settings.rule.rate = rate_;
    descent_ = std::make_unique<Descent>(settings, model_.weights);
    model_.weights = Weights(descent_->shape().without_slots());
    surveyor_ =
        std::make_unique<Surveyor>(model_.schema, session_.seed(), kStreamSample, pipeline_depth(session_.pool()));
  }

  std::optional<std::string> admit_label(std::string_view spelling) {
    const Classes& classes = model_.target.classes;
    if (classes.find(spelling) || model_.target.loss == Loss::kSoftmax) return std::nullopt;
    Options two_classes;
    two_classes.loss = model_.target.loss;
    const LabelGate gate = gate_for_new_labels(model_.schema, two_classes);
    for (const std::string& name : classes.names()) gate(name);
    std::optional<std::string> problem = gate(spelling);
    if (!problem) model_.target.classes.find_or_add(spelling);
    return problem;
  }

  void learn(Records records, size_t slot) {
    if (coding_.class_of_code.size() <= labels_.names().size()) code_new_labels();
    surveyor_->add(records, slot, labels_.names().size(), 0);
    descent_->extend(model_.vocabulary->slots(), model_.vocabulary->own_slots());
    std::swap(recent_[0], recent_[1]);
    auto& [batch, costs] = recent_[1];
    Featuriser{layout_, model_.scales, model_.target, coding_, {}, false}.fill(records, batch);
    double unit = model_.target.cost_unit();
    if (running_scales_)
      running_scales_->follow(layout_, records, model_.vocabulary->scaled_slots(), batch, model_.scales, model_.target,
                              changes_);
    model_.scales.crosses.append(layout_, records, batch);
    order_.add(batch.labels);
    if (std::exchange(lacks_confidence_, false))
      descent_->gain_confidence(batch.rows(), static_cast<double>(model_.rows) / static_cast<double>(batch.count));

    const double seconds = session_.seconds();
    size_t done = 0;
    scratch(costs, batch.count);
    const auto learn_up_to = [&](size_t row) {
      stepper_.learn(batch.rows().slice(done, row - done), unit, seconds, *descent_, monitor_);
      std::ranges::copy(stepper_.costs(), recent_[1].costs.data() + std::exchange(done, row));
    };
    for (const Rescaling& change : changes_) {
      learn_up_to(change.row);
      keep_predictions(change);
      if (change.part == Rescaling::Part::kLabel) unit *= model_.target.cost_unit(change.ratio);
    }
    learn_up_to(batch.count);
  }

  void code_new_labels() {
    Target& target = model_.target;
    for (size_t i = coding_.class_of_code.size() - 1; i < labels_.names().size(); ++i)
      target.classes.find_or_add(labels_.names().text(i));
    code_classes(target, labels_.names(), coding_);
    weigh_classes(target, options_, {}, false, coding_);
    descent_->set_loss(target.loss_function());
  }

  /// Adjusts the weights to a wider scale. After a leap, what was learned from the tiny values is better forgotten.
  void keep_predictions(const Rescaling& change) {
    constexpr float kLeap = 16;
    // A slope from the bulk of a column rarely holds for its far tail, and a huge weight would take long to unlearn.
    const float limit = model_.target.has_classes() ? 1 : 4;
    if (change.part == Rescaling::Part::kNumber && change.ratio < kLeap)
      descent_->multiply_column(change.index, change.ratio, limit);
    if (change.part == Rescaling::Part::kEntry && change.ratio < kLeap)
      descent_->multiply_slot(change.index, change.ratio, limit);
    if (change.part != Rescaling::Part::kLabel) return;
    Target& target = model_.target;
    target.loss == Loss::kPoisson ? descent_->shift_intercept(-std::log(change.ratio))
                                  : descent_->multiply_all(1 / change.ratio);
    if (options_.huber_delta) target.loss_parameter = static_cast<float>(*options_.huber_delta / target.scale);
    descent_->set_loss(target.loss_function());
  }

  /// An average lags behind a stream that has changed. It then does clearly worse on the last rows than the running
  /// weights did, although it has seen them.
  bool average_is_stale(const Weights& average) const {
    double sum = 0;
    double squares = 0;
    for (const auto& [batch, costs] : recent_) {
      Buffer<float> scores(batch.count * average.shape.score_width());
      Buffer<float> costs_now(batch.count);
      score(average, batch.rows(), scores.data());
      kernels::costs(descent_->settings().loss, batch.rows(), scores.data(), costs_now.data());
      for (size_t r = 0; r < batch.count; ++r) {
        const double excess = double{batch.rows().weight(r)} * (costs_now[r] - costs[r]);
        sum += excess;
        squares += excess * excess;
      }
    }
    return sum > 3 * std::sqrt(squares);
  }

  /// The running state as a model, and the coding and the survey that go with it.
  struct Snapshot {
    ModelData model;
    LabelCoding coding;
    Survey survey;
  };

  Snapshot snapshot(Weights weights) const {
    Snapshot result{model_, {.weight_factor = coding_.weight_factor}, surveyor_->survey()};
    ModelData& model = result.model;
    model.weights = std::move(weights);
    model.weights.extend(model.vocabulary->slots());
    model.rows += surveyor_->rows();
    if (running_scales_)
      running_scales_->fix(model.vocabulary->scaled_slots(), model.scales, model.target, result.coding);
    if (model.target.classes.size() >= 2)
      model.weights.reorder_classes(sort_classes(model.schema, options_, model.target));
    code_classes(model.target, labels_.names(), result.coding);
    weigh_classes(model.target, options_, {}, false, result.coding);
    fit_baseline(layout_, result.survey, result.coding, model.target);
    Options used = options_;
    used.loss = model.target.loss;
    used.stream = true;
    describe_descent(descent_->settings(), used);
    model.settings = settings_of(used, options_);
    return result;
  }

  Batch sample_of(const Snapshot& snapshot) const {
    return Featuriser{layout_, snapshot.model.scales, snapshot.model.target, snapshot.coding}.batch_of(
        snapshot.survey.sample);
  }

  ModelData conclude() {
    if (rows_to_pass_over_ > 0)
      fail("{} starts like the checkpoint's data but has fewer rows. Give the same data", input_.name());
    descent_->finish_step();
    Weights weights = descent_->result();
    if (descent_->settings().averages && average_is_stale(weights)) weights = descent_->latest();
    Snapshot last = snapshot(std::move(weights));
    ModelData& model = last.model;
    check_counts(model.schema, last.survey, model.target.loss);
    std::optional<RowSample> validation;
    if (model.target.has_classes()) sort_classes(model.schema, options_, model.target);
    if (options_.validate)
      validation = read_validation_file(session_, model.schema, *model.vocabulary, model.target, labels_);
    code_classes(model.target, labels_.names(), last.coding);
    weigh_classes(model.target, options_, {}, true, last.coding);
    const std::vector<const uint32_t*> validation_rows =
        validation ? validation->records() : std::vector<const uint32_t*>();

    Summary& summary = session_.summary();
    summary.rows = surveyor_->rows();
    summary.stop_reason = "the input ended";
    judge(session_, {.survey = last.survey, .coding = last.coding, .validation = validation_rows}, model);
    summarise(last);
    if (order_.looks_sorted(model.target)) {
      session_.warn(
          "The rows look sorted by label, so a stream learns mostly the last ones and its progressive loss misleads. "
          "Train on a file without --stream, which shuffles them.");
    } else if (summary.progressive_loss >= summary.trace.baseline && summary.warnings.empty() &&
               summary.trace.baseline > 0) {
      session_.warn(
          "On rows that it had not yet learned, the model did no better than the constant baseline: {:.4g} against "
          "{:.4g}.",
          summary.progressive_loss, summary.trace.baseline);
    }
    return std::move(model);
  }

  void summarise(const Snapshot& snapshot) {
    monitor_.end_steps(session_.seconds());
    session_.summary().rows = surveyor_->rows();
    session_.summary().passes = 1;
    summarise_run(session_, snapshot.model, monitor_, sample_of(snapshot));
  }

  void save_checkpoint() {
    if (!options_.output || surveyor_->rows() == 0 || rows_to_pass_over_ > 0) return;
    ArchiveWriter archive;
    model_.weights = Weights(descent_->shape().without_slots());
    archive(model_, rate_, labels_, coding_, running_scales_, monitor_, order_);
    archive(*descent_, *surveyor_, rows_before_input_);
    for (const auto& [batch, costs] : recent_) archive(batch, costs);
    Snapshot now = snapshot(descent_->result());
    measure_spreads(sample_of(now), now.model);
    const bool can_predict = now.model.target.classes.size() != 1 && now.model.weights.is_finite();
    session_.save_checkpoint(
        can_predict ? &now.model : nullptr,
        {.is_stream = true, .fingerprint = fingerprint_, .progress = std::string(archive.bytes())});
  }

  void restore(const RunState& state, const std::optional<ModelData>& start) {
    ArchiveReader archive(state.progress);
    archive(model_, rate_, labels_, coding_, running_scales_, monitor_, order_);
    model_.schema.check();
    model_.scales.check(model_.schema.layout());
    build();
    archive(*descent_, *surveyor_, rows_before_input_);
    for (auto& [batch, costs] : recent_) archive(batch, costs);
    // The same input is read from its start again. Any other is the stream's continuation.
    if (state.fingerprint != fingerprint_) {
      rows_before_input_ = surveyor_->rows();
      session_.note("The data starts unlike the checkpoint's, so it was learned as what follows its {}.",
                    counted(rows_before_input_, "row"));
      return;
    }
    expect_well_formed(rows_before_input_ <= surveyor_->rows());
    rows_to_pass_over_ = surveyor_->rows() - rows_before_input_;
    // A checkpoint lacks the votes on which hashed tokens to name. Reading the rows again casts the same ones.
    if (rows_before_input_ == 0)
      model_.vocabulary->hashed_names() = start ? start->vocabulary->hashed_names() : FrequentTokens();
  }

  Session& session_;
  const Options& options_;
  Input& input_;
  Layout layout_;
  Stepper stepper_;
  std::vector<Rescaling> changes_;
  uint64_t rows_to_pass_over_ = 0;
  bool lacks_confidence_ = false;

  // What a checkpoint holds
  uint64_t fingerprint_;
  uint64_t rows_before_input_ = 0;  // learned from the inputs that this one continues
  ModelData model_;                 // its weights are in the descent, and its classes are in their order of arrival
  double rate_ = 0;
  Vocabulary labels_ = Vocabulary::for_labels();
  LabelCoding coding_;
  std::optional<RunningScales> running_scales_;
  CostMonitor monitor_;
  LabelOrder order_;
  std::unique_ptr<Descent> descent_;
  std::unique_ptr<Surveyor> surveyor_;
  std::array<Learned, 2> recent_;
};

}  // namespace

ModelData train_on_stream(Session& session, Input& input, const Resumption& resumed) {
  return StreamRun(session, input, resumed).run();
}

}  // namespace schuss
