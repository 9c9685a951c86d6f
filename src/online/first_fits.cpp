#include "online/first_fits.h"

#include <algorithm>
#include <array>
#include <future>

#include "base/input_limits.h"
#include "online/vetting.h"
#include "train/stepper.h"

namespace schuss {
namespace {

/// The next count at which the first rows are fitted anew. Sparse formats have no kinds or scales of columns to get
/// right, and their wide tables are slow to set up. So are thousands of columns.
size_t next_fit_after(size_t rows, const Schema* schema) {
  constexpr std::array<size_t, 9> kForTables = {1, 2, 4, 8, 16, 64, 256, 1024, SIZE_MAX};
  constexpr std::array<size_t, 5> kForSparse = {1, 4, 16, 256, SIZE_MAX};
  const bool is_table = schema == nullptr || (schema->format == Format::kCsv && schema->columns.size() <= 1024);
  return *std::ranges::upper_bound(is_table ? std::span<const size_t>(kForTables) : kForSparse, rows);
}

}  // namespace

bool Stream::FirstFits::learn(Arrival arrival, Call& call) {
  keep(arrival, call);
  ThreadPool& pool = *stream_.pool_;
  const std::optional<size_t> end = kept_.end();
  if (!end) {
    learn_before_last_fit(call, pool);
    return false;
  }
  // The last fit needs nothing of the earlier ones, so with a thread to spare it does not wait for them.
  const auto policy = pool.size() > 1 && !call.each ? std::launch::async : std::launch::deferred;
  std::future<size_t> unscored = std::async(policy, [&] { return learn_before_last_fit(call, stream_.alone_); });
  const Kinds kinds = last_kinds_ ? *std::exchange(last_kinds_, {}) : infer_kinds(kept_, *end, false);
  const Fit last = fit({kept_, *end, kinds, classes_, Head::Extent::kComplete}, pool);
  take_fit(last, unscored.get(), {});
  learn_kept(kept_.size(), call);
  return true;
}

bool Stream::FirstFits::has_surprise() const {
  for (size_t row = learned_; row < kept_.size(); ++row) {
    if (surprise_in(kept_, row, model_->schema(), model_->target().classes) != Surprise::kNone) return true;
  }
  return false;
}

/// Keeps the good rows, or throws and keeps none.
void Stream::FirstFits::keep(Arrival arrival, Call& call) try {
  for (const Row row : arrival.rows) kept_.add(row);
  kept_.add(arrival.chunks);
  if (!kept_.has_columns()) return;
  const size_t added = kept_.size() - learned_;
  if (call.rows_to_pass_over > 0)
    kept_.filter(learned_, [&](size_t row) { return row - learned_ >= call.rows_to_pass_over; });
  call.rows_to_pass_over -= added - (kept_.size() - learned_);

  // The rows are judged by all that is known, which the model so far may lag behind.
  std::optional<Kinds> kinds;
  if (!model_ || kept_.end() || has_surprise()) kinds = infer_kinds(kept_, kept_.end().value_or(kept_.size()), false);
  const Schema& schema = kinds ? kinds->schema : model_->schema();
  std::optional<Vocabulary> vocabulary;
  std::optional<Vocabulary> labels;
  std::optional<Intake> own;
  Intake& intake = kinds ? own.emplace(schema, vocabulary.emplace(schema, 1), labels.emplace(Vocabulary::for_labels()),
                                       Purpose::kLearn, options_.skip_bad_rows)
                         : *stream_.learning_;
  for (uint32_t field = 0; vocabulary && schema.format != Format::kLibsvm && field < vocabulary->fields(); ++field)
    vocabulary->close(field);  // slots do not matter here, and hashing is quickest
  const auto seen_classes = [this] {
    Classes seen = first_classes(kept_, learned_);
    for (const std::string& name : classes_) seen.find_or_add(name);
    return seen;
  };
  const uint64_t skipped = call.tally.left_out.skipped;
  Vetting{schema, options_, seen_classes, call.needs_labels}.vet(intake, arrival, call.tally);
  const bool has_skipped = call.tally.left_out.skipped > skipped;
  if (has_skipped)
    drop_bad_rows(intake, schema.label_is_class ? gate_for_stream(schema, options_, seen_classes()) : nullptr);

  if (kept_.end() && kinds->notes) stream_.notes_ = kinds->notes();
  if (kept_.size() > 0 && (kept_.end() || !model_) && (options_.knots || !options_.cross.empty())) {
    Block block;  // a trial, since these may not suit the columns, and a later failure would leave the call half done
    start_stream(options_, {kept_, kept_.end().value_or(kept_.size()), *kinds, classes_, Head::Extent::kEverything},
                 *stream_.pool_, block);
  }
  if (call.before_change) call.before_change();
  if (kept_.end() && !has_skipped) last_kinds_ = std::move(kinds);
} catch (...) {
  kept_.truncate(learned_);
  throw;
}

void Stream::FirstFits::drop_bad_rows(Intake& intake, const LabelGate& gate) {
  Block block;
  std::vector<Cell> room;
  intake.cell_parser().begin(nullptr, block);
  kept_.filter(learned_, [&](size_t row) {
    const size_t open = block.open_labels.size();
    return intake.cell_parser().add(kept_.cells(row, room)) &&
           (block.open_labels.size() == open || !gate(block.open_labels.back().text));
  });
}

/// Returns 1 if the start's last row is left without a cost, and otherwise 0.
size_t Stream::FirstFits::learn_before_last_fit(const Call& call, ThreadPool& pool) {
  const size_t end = kept_.end().value_or(SIZE_MAX);
  const size_t last = std::min(end, kept_.size());
  while (learned_ < last) {
    const size_t due = next_fit_after(learned_, stream_.schema());
    size_t row = learned_;
    for (; model_ && row < std::min(due, last); ++row) {
      const Surprise surprise = surprise_in(kept_, row, model_->schema(), model_->target().classes);
      // Fits must grow apart, or their cost would grow with the square of the rows.
      const bool may_fit = row >= fitted_rows_ + fitted_rows_ / 8;
      if (surprise == Surprise::kLabel || (surprise == Surprise::kColumn && may_fit)) break;
    }
    const size_t unscored = row < std::min(due, last) ? 1 : 0;
    learn_kept(row, call);
    if (unscored > 0 && call.each && model_) {
      Block block;
      std::optional<CellParser> parser;
      kept_.fill(row, row + 1, {model_->schema(), model_->vocabulary(), model_->labels(), Purpose::kPredict}, parser,
                 block);
      model_->predict(block.records, call.each);
    } else if (unscored > 0 && call.each) {
      call.each({});
    }
    learned_ += unscored;
    if (learned_ == end) return unscored;
    if (unscored > 0 || learned_ == due) fit_for_now(unscored, pool);
  }
  return 0;
}

void Stream::FirstFits::learn_kept(size_t end, const Call& call) {
  constexpr size_t kRowsInBlock = 256;
  while (learned_ < end) {
    const size_t next = std::min<size_t>(end, learned_ + kRowsInBlock);
    kept_.fill(learned_, next, {model_->schema(), model_->vocabulary(), model_->labels(), Purpose::kLearn}, parser_,
               block_);
    stream_.learning_->reader().complete(block_);
    model_->learn(block_.records, {&stream_.history_, call.each ? &call.each : nullptr, stream_.seconds()});
    learned_ = next;
  }
}

void Stream::FirstFits::fit_for_now(size_t unscored, ThreadPool& pool) {
  const Kinds kinds = infer_kinds(kept_, learned_, false);
  Head head{kept_, learned_, kinds, classes_, Head::Extent::kInterim};
  // The adaptive rule's rate means the same under any scales, so it is worth only a few searches.
  constexpr double kFirstRate = 0.3;
  const bool is_adaptive =
      !options_.rate && !options_.update && !options_.no_scale && model_kind(options_) != ModelKind::kMlp;
  if (is_adaptive && learned_ != 16 && learned_ != 256) head.rate = model_ ? model_->rate() : kFirstRate;
  take_fit(fit(head, pool), unscored, kinds.leeway);
}

Stream::FirstFits::Fit Stream::FirstFits::fit(const Head& head, ThreadPool& pool) const {
  Fit result;
  StreamStart start = start_stream(options_, head, pool, result.block);
  if (!result.block.records.empty())
    result.model = std::make_shared<StreamModel>(options_, std::move(start), result.block.records.size());
  return result;
}

/// The last `unscored` rows have no cost in the history yet.
void Stream::FirstFits::take_fit(const Fit& fitted, size_t unscored, Leeway leeway) {
  if (!fitted.model) return;
  StreamModel& model = *fitted.model;
  const Records records = fitted.block.records;
  if (model_ && model_->schema().label_is_class != model.schema().label_is_class) {  // the costs so far mean nothing
    stream_.history_ = {.monitor = monitor_for(options_, 0)};
    unscored = records.size();
  } else if (model_) {
    std::vector<size_t> order;
    for (const std::string& name : model.target().classes.names())
      order.push_back(model_->target().classes.find(name).value_or(kMostClasses));
    stream_.history_.watch.renumber_classes(order);
  }
  parser_.reset();
  stream_.adopt(fitted.model);
  leeway_ = std::move(leeway);
  grant_leeway();
  fitted_rows_ = learned_;
  model.learn(records.first(records.size() - unscored), {});
  model.learn(records.last(unscored), {.history = &stream_.history_, .seconds = stream_.seconds()});
}

void Stream::FirstFits::grant_leeway() const {
  const auto checked = [columns = model_->schema().columns.size()](uint32_t column) {
    expect_well_formed(column < columns);
    return column;
  };
  for (const uint32_t column : leeway_.empty_columns) stream_.predicting_->cell_parser().forgive(checked(column));
  for (const uint32_t column : leeway_.optional_columns)
    stream_.predicting_->cell_parser().allow_absence(checked(column));
}

std::shared_ptr<StreamModel> Stream::FirstFits::settle(std::vector<std::string>* notes) const {
  const Kinds kinds = infer_kinds(kept_, learned_, true);
  if (notes != nullptr && kinds.notes) *notes = kinds.notes();
  const Fit whole = fit({kept_, learned_, kinds, classes_, Head::Extent::kEverything}, *stream_.pool_);
  if (whole.model) whole.model->learn(whole.block.records, {});
  return whole.model;
}

}  // namespace schuss
