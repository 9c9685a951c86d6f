#include "online/stream.h"

#include <algorithm>
#include <array>
#include <bit>
#include <future>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "features/fit_target.h"
#include "train/label_gate.h"
#include "train/outcome.h"
#include "train/rate_search.h"
#include "train/settings.h"
#include "train/stepper.h"

namespace schuss {
namespace {

/// The next count at which the first rows are fitted anew. Sparse formats have no kinds or scales of columns to get
/// right, and their wide tables are slow to set up.
size_t next_fit_after(size_t rows, const Schema* schema) {
  constexpr std::array<size_t, 9> kForTables = {1, 2, 4, 8, 16, 64, 256, 1024, SIZE_MAX};
  constexpr std::array<size_t, 5> kForSparse = {1, 4, 16, 256, SIZE_MAX};
  const bool is_table = schema == nullptr || schema->format == Format::kCsv;
  return *std::ranges::upper_bound(is_table ? std::span<const size_t>(kForTables) : kForSparse, rows);
}

/// What would otherwise fail in the middle of a call.
void check_early(const Options& options) {
  LabelCoding coding{.class_of_code = {}};
  weigh_classes({}, options, {}, false, coding);
  check_rate({.kind = options.update.value_or(Update::kAdaptive),
              .rate = options.rate.value_or(0),
              .l2 = options.l2.value_or(0)});
}

LabelGate gate_for_stream(const Schema& schema, const Options& options, Classes seen) {
  Options settled;
  settled.loss = options.positive ? options.loss.value_or(Loss::kLogistic) : options.loss;
  return gate_for_new_labels(schema, settled, std::move(seen));
}

/// A gate copies the classes, which is wasted on the many calls that bring no new label.
LabelGate made_on_first_use(const std::function<LabelGate()>& make, LabelGate& gate) {
  return [&make, &gate](std::string_view spelling) {
    if (!gate) gate = make();
    return gate(spelling);
  };
}

}  // namespace

Stream::Stream(Options options, std::vector<std::string> classes, bool takes_weights)
    : options_(std::move(options)),
      classes_(std::move(classes)),
      first_rows_(std::make_unique<FirstRows>(options_, takes_weights)),
      history_{.monitor = monitor_for(options_, 0)} {
  check_early(options_);
}

Stream::Stream(Options options, const ModelData& known, bool takes_weights)
    : options_(std::move(options)), earlier_rows_(known.rows), history_{.monitor = monitor_for(options_, 0)} {
  check_early(options_);
  StreamStart start = start_stream(options_, known);
  if (takes_weights && !known.schema.layout().has_weight) start.model.schema.has_weights_apart = true;
  adopt(std::make_shared<StreamModel>(options_, std::move(start), 0), {});
}

void Stream::transfer(auto& archive) {
  archive(classes_, earlier_rows_, rows_, fitted_rows_, open_columns_, notes_, history_, bookmark_);
  if (first_rows_) archive(*first_rows_);
}

Stream::Stream(Options options, const RunState& state) : options_(std::move(options)) {
  ArchiveReader archive(state.progress);
  bool is_starting = false;
  bool has_model = false;
  archive(is_starting, has_model);
  if (is_starting) first_rows_ = std::make_unique<FirstRows>(options_, false);
  transfer(archive);
  if (has_model) adopt(std::make_shared<StreamModel>(options_, archive), open_columns_);
  expect_well_formed(archive.done() && (is_starting ? rows_ == first_rows_->size() : has_model));
}

RunState Stream::state() const {
  ArchiveWriter archive;
  archive(first_rows_ != nullptr, model_ != nullptr);
  const_cast<Stream*>(this)->transfer(archive);  // writing changes nothing
  if (model_) model_->save(archive);
  return {.options = options_to_resume(options_), .is_stream = true, .progress = std::string(archive.bytes())};
}

void Stream::adopt(std::shared_ptr<StreamModel> model, std::vector<uint32_t> open_columns) {
  const auto intake = [&](Purpose purpose) {
    return std::make_unique<Intake>(model->schema(), model->vocabulary(), model->labels(), purpose,
                                    options_.skip_bad_rows);
  };
  kept_parser_.reset();
  learning_ = intake(Purpose::kLearn);
  predicting_ = intake(Purpose::kPredict);
  for (const uint32_t column : open_columns) {
    expect_well_formed(column < model->schema().columns.size());
    predicting_->cell_parser().forgive(column);
  }
  open_columns_ = std::move(open_columns);
  model_ = std::move(model);
}

void Stream::check_counts(const Schema& schema, const Block& block) const {
  if (options_.loss != Loss::kPoisson) return;
  const size_t word = schema.layout().label();
  const Column& column = schema.label();
  for (const uint32_t* record : block.records) {
    if (const double label = std::bit_cast<float>(record[word]) + column.origin; label < 0)
      fail<BadInput>("--loss poisson needs labels of 0 or more, but {} goes down to {:g}", in_quotes(column.name),
                     label);
  }
}

std::span<Block> Stream::vet(Intake& intake, const Schema& schema, Arrival arrival, const LabelGate& gate,
                             Call& call) const {
  const std::span<Block> blocks = intake.parse(arrival, gate, call.tally);
  if (const uint64_t unlabelled = call.tally.left_out.unlabelled; unlabelled > 0 && call.needs_labels) {
    fail<BadInput>("{} no label in {}. Give one, or leave such rows out",
                   unlabelled == 1 ? "a row has" : counted(unlabelled, "row") + " have",
                   in_quotes(schema.label().name));
  }
  for (const Block& block : blocks) check_counts(schema, block);
  return blocks;
}

std::span<Block> Stream::vet_new_rows(Arrival arrival, Call& call) const {
  LabelGate gate;
  const std::function<LabelGate()> make = [this] {
    return gate_for_stream(model_->schema(), options_, model_->target().classes);
  };
  return vet(*learning_, model_->schema(), arrival, made_on_first_use(make, gate), call);
}

void Stream::learn_soon(Arrival arrival, Call& call) {
  constexpr size_t kMostWaitingWords = 4096;
  if (first_rows_) return learn(arrival, call);
  bool has_news = false;  // a class, which the next rows must be vetted against
  for (Block& block : vet_new_rows(arrival, call)) {
    has_news = has_news || !block.open_labels.empty();
    learning_->reader().complete(block);
    const auto first_word = static_cast<uint32_t>(waiting_.words.size());
    for (const uint32_t* record : block.records)
      waiting_.starts.push_back(first_word + static_cast<uint32_t>(record - block.words.data()));
    waiting_.words.resize(first_word + block.words.size());
    std::ranges::copy(block.words, waiting_.words.data() + first_word);
  }
  if (has_news || waiting_.words.size() >= kMostWaitingWords) catch_up();
}

void Stream::catch_up() {
  if (waiting_.starts.empty()) return;
  waiting_.records.clear();
  for (const uint32_t start : waiting_.starts) waiting_.records.push_back(&waiting_.words[start]);
  waiting_.starts.clear();
  Call call;
  take(waiting_, call);
  waiting_.words.clear();
}

void Stream::learn(Arrival arrival, Call& call) {
  if (first_rows_) {
    keep_first_rows(arrival, call);
    learn_first_rows(call);
    return;
  }
  const std::span<Block> blocks = vet_new_rows(arrival, call);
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
    check_counts(model_->schema(), block);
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

void Stream::keep_first_rows(Arrival arrival, Call& call) try {
  FirstRows& first = *first_rows_;
  for (const Row row : arrival.rows) first.add(row);
  for (const Chunk& chunk : arrival.chunks) first.add(chunk);
  if (!first.has_columns()) return;
  const size_t added = first.size() - rows_;
  if (call.rows_to_pass_over > 0)
    first.filter(rows_, [&](size_t row) { return row - rows_ >= call.rows_to_pass_over; });
  call.rows_to_pass_over -= added - (first.size() - rows_);

  // The rows are judged by all that is known, which the model so far may lag behind.
  bool needs_kinds = !model_ || first.end();
  for (size_t row = rows_; row < first.size() && !needs_kinds; ++row)
    needs_kinds = first.surprise(row, model_->schema(), model_->target().classes) != FirstRows::Surprise::kNone;
  std::optional<Kinds> kinds;
  if (needs_kinds) kinds = first.infer(first.end().value_or(first.size()), false);
  const Schema& schema = kinds ? kinds->schema : model_->schema();
  std::optional<Vocabulary> vocabulary;
  std::optional<Vocabulary> labels;
  std::optional<Intake> own;
  Intake& intake = kinds ? own.emplace(schema, vocabulary.emplace(schema, 1), labels.emplace(Vocabulary::for_labels()),
                                       Purpose::kLearn, options_.skip_bad_rows)
                         : *learning_;
  for (uint32_t field = 0; vocabulary && schema.format != Format::kLibsvm && field < vocabulary->fields(); ++field)
    vocabulary->close(field);  // slots do not matter here, and hashing is quickest
  const std::function<LabelGate()> make = [&] {
    Classes seen = first.classes(rows_);
    for (const std::string& name : classes_) seen.find_or_add(name);
    return gate_for_stream(schema, options_, std::move(seen));
  };
  LabelGate gate;
  const uint64_t skipped = call.tally.left_out.skipped;
  vet(intake, schema, arrival, made_on_first_use(make, gate), call);

  if (call.tally.left_out.skipped > skipped) {
    gate = schema.label_is_class ? make() : nullptr;
    Block block;
    std::vector<Cell> room;
    intake.cell_parser().begin(nullptr, block);
    first.filter(rows_, [&](size_t row) {
      const size_t open = block.open_labels.size();
      return intake.cell_parser().add(first.cells(row, room)) &&
             (block.open_labels.size() == open || !gate(block.open_labels.back().text));
    });
  }
  if (first.end() && kinds->notes) notes_ = kinds->notes();
  if (first.size() > 0 && (first.end() || !model_) && (options_.knots || !options_.cross.empty())) {
    Block block;  // a trial, since these may not suit the columns, and a later failure would leave the call half done
    start_stream(options_, {first, first.end().value_or(first.size()), *kinds, classes_, Head::Extent::kEverything},
                 *pool_, block);
  }
  if (call.before_change) call.before_change();
  if (first.end() && call.tally.left_out.skipped == skipped) last_kinds_ = std::move(kinds);
} catch (...) {
  first_rows_->truncate(rows_);
  throw;
}

void Stream::learn_first_rows(const Call& call) {
  const FirstRows& first = *first_rows_;
  const std::optional<size_t> end = first.end();
  if (!end) {
    learn_before_last_fit(call, *pool_);
    return;
  }
  // The last fit needs nothing of the earlier ones, so with a thread to spare it does not wait for them.
  const auto policy = pool_->size() > 1 && !call.each ? std::launch::async : std::launch::deferred;
  std::future<size_t> unscored = std::async(policy, [&] { return learn_before_last_fit(call, alone_); });
  const Kinds kinds = last_kinds_ ? *std::exchange(last_kinds_, {}) : first.infer(*end, false);
  Fit last = fit({first, *end, kinds, classes_, Head::Extent::kComplete}, *pool_);
  take_fit(last, unscored.get(), {});
  learn_kept(first.size(), call);
  first_rows_.reset();
  kept_block_ = {};
}

/// Returns 1 if the start's last row is left without a cost, and otherwise 0.
size_t Stream::learn_before_last_fit(const Call& call, ThreadPool& pool) {
  const FirstRows& first = *first_rows_;
  const size_t end = first.end().value_or(SIZE_MAX);
  const size_t last = std::min(end, first.size());
  while (rows_ < last) {
    const size_t due = next_fit_after(rows_, schema());
    size_t row = rows_;
    for (; model_ && row < std::min(due, last); ++row) {
      const FirstRows::Surprise surprise = first.surprise(row, model_->schema(), model_->target().classes);
      // Fits must grow apart, or their cost would grow with the square of the rows.
      const bool may_fit = row >= fitted_rows_ + fitted_rows_ / 8;
      if (surprise == FirstRows::Surprise::kLabel || (surprise == FirstRows::Surprise::kColumn && may_fit)) break;
    }
    const size_t unscored = row < std::min(due, last) ? 1 : 0;
    learn_kept(row, call);
    if (unscored > 0 && call.each && model_) {
      Block block;
      first.fill(row, row + 1, {model_->schema(), model_->vocabulary(), model_->labels(), Purpose::kPredict}, block);
      model_->predict(block.records, call.each);
    } else if (unscored > 0 && call.each) {
      call.each({});
    }
    rows_ += unscored;
    if (rows_ == end) return unscored;
    if (unscored > 0 || rows_ == due) fit_for_now(unscored, pool);
  }
  return 0;
}

void Stream::learn_kept(size_t end, const Call& call) {
  constexpr size_t kRowsInBlock = 256;
  while (rows_ < end) {
    const size_t next = std::min<size_t>(end, rows_ + kRowsInBlock);
    first_rows_->fill(rows_, next, {model_->schema(), model_->vocabulary(), model_->labels(), Purpose::kLearn},
                      kept_parser_, kept_block_);
    learning_->reader().complete(kept_block_);
    model_->learn(kept_block_.records, {&history_, call.each ? &call.each : nullptr, seconds()});
    rows_ = next;
  }
}

void Stream::fit_for_now(size_t unscored, ThreadPool& pool) {
  const Kinds kinds = first_rows_->infer(rows_, false);
  Head head{*first_rows_, rows_, kinds, classes_, Head::Extent::kInterim};
  // The adaptive rule's rate means the same under any scales, so it is worth only a few searches.
  constexpr double kFirstRate = 0.3;
  const bool is_adaptive =
      !options_.rate && !options_.update && !options_.no_scale && model_kind(options_) != ModelKind::kMlp;
  if (is_adaptive && rows_ != 16 && rows_ != 256) head.rate = model_ ? model_->rate() : kFirstRate;
  Fit interim = fit(head, pool);
  take_fit(interim, unscored, kinds.open_columns);
}

Stream::Fit Stream::fit(const Head& head, ThreadPool& pool) const {
  Fit result;
  StreamStart start = start_stream(options_, head, pool, result.block);
  if (!result.block.records.empty())
    result.model = std::make_shared<StreamModel>(options_, std::move(start), result.block.records.size());
  return result;
}

/// The last `unscored` rows have no cost in the history yet.
void Stream::take_fit(const Fit& fitted, size_t unscored, std::vector<uint32_t> open_columns) {
  if (!fitted.model) return;
  StreamModel& model = *fitted.model;
  const Records records = fitted.block.records;
  if (model_ && model_->schema().label_is_class != model.schema().label_is_class) {  // the costs so far mean nothing
    history_ = {.monitor = monitor_for(options_, 0)};
    unscored = records.size();
  } else if (model_) {
    std::vector<size_t> order;
    for (const std::string& name : model.target().classes.names())
      order.push_back(model_->target().classes.find(name).value_or(kMostClasses));
    history_.watch.renumber_classes(order);
  }
  adopt(fitted.model, std::move(open_columns));
  fitted_rows_ = rows_;
  model.learn(records.first(records.size() - unscored), {});
  model.learn(records.last(unscored), {.history = &history_, .seconds = seconds()});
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
  if (!first_rows_ || !model_) return model_;
  const Kinds kinds = first_rows_->infer(rows_, true);
  if (notes != nullptr && kinds.notes) *notes = kinds.notes();
  const Fit whole = fit({*first_rows_, rows_, kinds, classes_, Head::Extent::kEverything}, *pool_);
  if (whole.model) whole.model->learn(whole.block.records, {});
  return whole.model ? whole.model : model_;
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
