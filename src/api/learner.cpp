#include "schuss/learner.h"

#include "base/fail.h"
#include "model/scores.h"
#include "online/chunk_group.h"
#include "online/stream_setup.h"

namespace schuss {
namespace {

/// Up to this size, a call's rows are all checked before any is learned. Beyond it, a failure puts the state back.
constexpr size_t kCheckedBytes = size_t{2} << 20;

/// What a run of `train` does with files has no place here.
Options without_files(const Options& options) {
  for (const OptionSpec& spec : option_table()) {
    if (!suits_lone_stream(spec) && spec.name != "threads" && spec.get(options))
      fail<UsageError>("learning row by row takes no --{}", spec.name);
  }
  return options;
}

void learn_all(Stream& stream, Input& input, ChunkGroup& group, Stream::Call& call) {
  ThreadPool pool(stream.options().threads.value_or(0));
  stream.use_pool(&pool);
  stream.learn({.chunks = group.chunks}, call);
  while (stream.rows_wanted() > 0 && !group.is_last) {
    group.chunks.clear();
    group.gather(input, stream.rows_wanted(), kCheckedBytes);
    stream.learn({.chunks = group.chunks}, call);
  }
  const auto next = [&](Chunk& chunk) {
    group.is_last = !input.next(chunk);
    return !group.is_last && chunk.size() > 0;
  };
  while (!group.is_last) stream.learn(next, call, [](const Block&) {});
  stream.use_pool(nullptr);
}

}  // namespace

struct Learner::State {
  std::unique_ptr<Stream> stream;
  // A copy of the last row's prediction, whose own memory may go with the model that made it
  Prediction last;
  std::vector<std::string> classes;
  std::vector<float> probabilities;

  Stream::Call row_call{.each = [this](const Prediction& prediction) { keep(prediction); }, .needs_labels = true};

  Stream::Call quiet_call{.needs_labels = true};

  Stream& current() const {
    stream->catch_up();
    return *stream;
  }

  void keep(const Prediction& prediction) {
    if (!std::ranges::equal(classes, prediction.classes))
      classes.assign(prediction.classes.begin(), prediction.classes.end());
    probabilities.assign(prediction.probabilities.begin(), prediction.probabilities.end());
    last = {prediction.amount, classes, probabilities, prediction.best};
  }
};

Learner::Learner(std::unique_ptr<State> state) : state_(std::move(state)) {}

Learner::Learner(const Options& options, const std::vector<std::string>& classes) : state_(std::make_unique<State>()) {
  state_->stream = new_stream(without_files(options), classes, true);
}

Learner::Learner(const Model& model, const Options& options) : state_(std::make_unique<State>()) {
  state_->stream = stream_from({.model = model.data()}, without_files(options), "the model", true);
}

Learner::Learner(Learner&&) noexcept = default;
Learner& Learner::operator=(Learner&&) noexcept = default;
Learner::~Learner() = default;

Prediction Learner::learn(Row row) {
  state_->last = {};
  state_->row_call.tally = {};
  state_->current().learn({.rows = {&row, 1}}, state_->row_call);
  return state_->last;
}

void Learner::add(Row row) {
  state_->quiet_call.tally = {};
  state_->stream->learn_soon({.rows = {&row, 1}}, state_->quiet_call);
}

RowsLeftOut Learner::learn(const Data& data, const OnPrediction& each) {
  Stream& stream = state_->current();
  const Options options = stream.options();
  // A copy, as the stream's own schema is replaced while it starts, and only then are its kinds settled.
  std::optional<Schema> known;
  if (stream.rows_wanted() == 0) known = *stream.schema();
  Input input(data, options, nullptr, known ? &*known : nullptr, Pace::kLive);
  ChunkGroup group;
  group.gather(input, SIZE_MAX, kCheckedBytes);
  Stream::Call call{.each = each};
  if (group.is_last) {
    stream.learn({.chunks = group.chunks}, call);
    return call.tally.left_out;
  }
  const RunState before = stream.state();
  try {
    learn_all(stream, input, group, call);
  } catch (...) {
    state_->stream = std::make_unique<Stream>(options, before);
    throw;
  }
  return call.tally.left_out;
}

Prediction Learner::predict(Row row) {
  ReadTally tally;
  state_->current().predict({.rows = {&row, 1}}, state_->row_call.each, tally);
  return state_->last;
}

RowsLeftOut Learner::predict(const Data& data, const OnPrediction& each) {
  Stream& stream = state_->current();
  Input input(data, stream.options(), nullptr, stream.schema(), Pace::kLive);
  ReadTally tally;
  for (Chunk chunk; input.next(chunk);) {
    if (chunk.size() > 0) stream.predict({.chunks = {&chunk, 1}}, each, tally);
  }
  return tally.left_out;
}

uint64_t Learner::rows() const { return state_->current().rows(); }

Model Learner::model() const {
  std::optional<ModelData> model = state_->current().model();
  if (!model) {
    const Target* target = state_->stream->target();
    if (target == nullptr) fail("nothing is learned yet, so there is no model");
    fail("there is no model yet: {}",
         target->classes.size() == 1 ? "every row so far has the same class" : "it diverged");
  }
  model->vocabulary = std::make_shared<Vocabulary>(model->vocabulary->copy());
  return Model(std::make_shared<ModelData>(std::move(*model)));
}

Summary Learner::summary() const { return summary_of(state_->current()); }

std::string Learner::to_bytes() const { return bytes_of(state_->current()); }

Learner Learner::from_bytes(std::string_view bytes) {
  auto state = std::make_unique<State>();
  state->stream = stream_from(read_model_bytes(bytes, "the learner's state"), {}, "the learner's state");
  return Learner(std::move(state));
}

struct RowPredictor::State {
  State(Model of_model, bool skips_bad_rows)
      : model(std::move(of_model)),
        intake(data.schema, *data.vocabulary, labels, Purpose::kPredict, skips_bad_rows),
        featuriser{data.schema.layout(), data.scales, data.target, coding},
        origin(data.schema.label().origin),
        scores(data.weights.shape.score_width()) {
    predictions.show_classes(data.target.classes);
  }

  Model model;
  const ModelData& data = model.data();
  Vocabulary labels = Vocabulary::for_labels();
  LabelCoding coding;
  Intake intake;
  Featuriser featuriser;
  double origin;
  Batch batch;
  ModelPass pass;
  Buffer<float> scores;
  PredictionMaker predictions;
};

RowPredictor::RowPredictor(const Model& model, const Options& options)
    : state_(std::make_unique<State>(model, options.skip_bad_rows)) {}
RowPredictor::RowPredictor(RowPredictor&&) noexcept = default;
RowPredictor& RowPredictor::operator=(RowPredictor&&) noexcept = default;
RowPredictor::~RowPredictor() = default;

Prediction RowPredictor::predict(Row row) {
  State& state = *state_;
  ReadTally tally;
  const Records records = state.intake.parse({.rows = {&row, 1}}, {}, tally).front().records;
  if (records.empty()) return {};
  state.featuriser.fill_features(records, state.batch);
  state.pass.forward(state.data.weights.shape, state.data.weights.view(), state.batch.rows(), state.scores.data());
  return state.predictions.make(state.data.target, state.data.target.scale, state.origin, state.scores.data());
}

}  // namespace schuss
