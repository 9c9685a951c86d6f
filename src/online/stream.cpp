#include "online/stream.h"

#include <algorithm>

#include "base/fail.h"
#include "features/fit_target.h"
#include "online/first_fits.h"
#include "online/joined_blocks.h"
#include "online/vetting.h"
#include "train/outcome.h"
#include "train/rate_search.h"
#include "train/settings.h"
#include "train/stepper.h"

namespace schuss {
namespace {

/// What would otherwise fail in the middle of a call.
void check_early(const Options& options) {
  LabelCoding coding{.class_of_code = {}};
  weigh_classes({}, options, {}, false, coding);
  check_rate({.kind = options.update.value_or(Update::kAdaptive),
              .rate = options.rate.value_or(0),
              .l2 = options.l2.value_or(0)});
}

}  // namespace

Stream::Stream(Options options, std::vector<std::string> classes, bool takes_weights)
    : options_(std::move(options)),
      first_fits_(std::make_unique<FirstFits>(*this, std::move(classes), takes_weights)),
      history_{.monitor = monitor_for(options_, 0)} {
  check_early(options_);
}

Stream::Stream(Options options, const ModelData& known, bool takes_weights)
    : options_(std::move(options)), earlier_rows_(known.rows), history_{.monitor = monitor_for(options_, 0)} {
  check_early(options_);
  StreamStart start = start_stream(options_, known);
  if (takes_weights && !known.schema.layout().has_weight) start.model.schema.has_weights_apart = true;
  adopt(std::make_shared<StreamModel>(options_, std::move(start), 0));
}

Stream::~Stream() = default;

void Stream::transfer(auto& archive) {
  archive(earlier_rows_, rows_, notes_, history_, bookmark_);
  if (first_fits_) archive(*first_fits_);
}

Stream::Stream(Options options, const RunState& state) : options_(std::move(options)) {
  ArchiveReader archive(state.progress);
  bool is_starting = false;
  bool has_model = false;
  archive(is_starting, has_model);
  if (is_starting) first_fits_ = std::make_unique<FirstFits>(*this, std::vector<std::string>(), false);
  transfer(archive);
  if (has_model) adopt(std::make_shared<StreamModel>(options_, archive));
  if (has_model && is_starting) first_fits_->grant_leeway();
  expect_well_formed(archive.done() && (is_starting ? rows_ == first_fits_->kept().size() : has_model));
}

RunState Stream::state() const {
  ArchiveWriter archive;
  archive(first_fits_ != nullptr, model_ != nullptr);
  const_cast<Stream*>(this)->transfer(archive);  // writing changes nothing
  if (model_) model_->save(archive);
  return {.options = options_to_resume(options_), .is_stream = true, .progress = std::string(archive.bytes())};
}

size_t Stream::rows_wanted() const { return first_fits_ ? std::max<size_t>(1, first_fits_->kept().rows_wanted()) : 0; }

void Stream::adopt(std::shared_ptr<StreamModel> model) {
  const auto intake = [&](Purpose purpose) {
    return std::make_unique<Intake>(model->schema(), model->vocabulary(), model->labels(), purpose,
                                    options_.skip_bad_rows);
  };
  learning_ = intake(Purpose::kLearn);
  predicting_ = intake(Purpose::kPredict);
  model_ = std::move(model);
}

std::span<Block> Stream::vet(Arrival arrival, Call& call) const {
  const Vetting vetting{model_->schema(), options_, [this] { return model_->target().classes; }, call.needs_labels};
  return vetting.vet(*learning_, arrival, call.tally);
}

void Stream::learn_soon(Arrival arrival, Call& call) {
  constexpr size_t kMostWaitingWords = 4096;
  if (first_fits_) return learn(arrival, call);
  bool has_news = false;  // a class, which the next rows must be vetted against
  for (Block& block : vet(arrival, call)) {
    has_news = has_news || !block.open_labels.empty();
    learning_->reader().complete(block);
    append_records(block, waiting_);
  }
  if (has_news || waiting_.words.size() >= kMostWaitingWords) catch_up();
}

void Stream::catch_up() {
  if (waiting_.starts.empty()) return;
  point_to_records(waiting_);
  waiting_.starts.clear();
  Call call;
  take(waiting_, call);
  waiting_.words.clear();
}

void Stream::learn(Arrival arrival, Call& call) {
  if (first_fits_) {
    if (first_fits_->learn(arrival, call)) first_fits_.reset();
    return;
  }
  const std::span<Block> blocks = vet(arrival, call);
  if (call.before_change) call.before_change();
  for (Block& block : blocks) {
    learning_->reader().complete(block);
    take(block, call);
  }
}

void Stream::learn(const std::function<bool(Chunk&)>& next, Call& call,
                   const std::function<void(const Block&)>& after_block) {
  Reader& reader = learning_->reader();
  reader.restart(call.tally);
  const auto consume = [&](const Block& block, Ticket) {
    check_counts(model_->schema(), options_, block);
    take(block, call);
    call.tally = reader.tally();
    after_block(block);
  };
  reader.read(
      next, false, *pool_,
      {.consume = consume, .admit_label = gate_for_stream(model_->schema(), options_, model_->target().classes)});
}

void Stream::take(const Block& block, Call& call) {
  const size_t known = std::min<uint64_t>(call.rows_to_pass_over, block.records.size());
  call.rows_to_pass_over -= known;
  rows_ += block.records.size() - known;
  model_->learn(Records(block.records).subspan(known), {&history_, call.each ? &call.each : nullptr, seconds()});
}

void Stream::predict(Arrival arrival, const OnPrediction& each, ReadTally& tally) {
  if (!model_) {
    if (!arrival.chunks.empty()) fail("nothing is learned yet, so the columns are not known");
    for (size_t i = 0; i < arrival.rows.size(); ++i) each({});
    return;
  }
  for (const Block& block : predicting_->parse(arrival, {}, tally)) {
    size_t done = 0;
    for (const BadRow& bad : block.bad_rows) {
      model_->predict(Records(block.records).subspan(done, bad.rows_before - done), each);
      done = bad.rows_before;
      each({});
    }
    model_->predict(Records(block.records).subspan(done), each);
  }
}

std::shared_ptr<StreamModel> Stream::settled(std::vector<std::string>* notes) const {
  if (notes != nullptr) *notes = notes_;
  const std::shared_ptr<StreamModel> whole = first_fits_ && model_ ? first_fits_->settle(notes) : nullptr;
  return whole ? whole : model_;
}

std::optional<ModelData> Stream::model() const {
  const std::shared_ptr<StreamModel> running = settled();
  if (!running || running->target().classes.size() == 1) return std::nullopt;
  StreamModel::Snapshot snapshot = running->snapshot();
  ModelData& model = snapshot.model;
  if (!model.weights.is_finite()) return std::nullopt;
  if (model.spreads.dense.empty()) measure_spreads(snapshot.sample(), model);
  if (model.target.loss == Loss::kHinge && !snapshot.survey.sample.empty()) {
    const Featuriser featuriser{model.schema.layout(), model.scales, model.target, snapshot.coding};
    const Dataset sample(snapshot.survey.sample, featuriser, *pool_);
    model.target.sharpness = fit_sharpness(schuss::predict(sample, model.weights, *pool_));
  }
  return std::move(model);
}

}  // namespace schuss
