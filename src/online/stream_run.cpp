#include "online/stream_run.h"

#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "features/fit_target.h"
#include "formats/arrays/array.h"
#include "online/chunk_group.h"
#include "online/prediction_log.h"
#include "online/stream.h"
#include "train/outcome.h"
#include "train/stepper.h"
#include "train/surveyor.h"
#include "train/validation_file.h"

namespace schuss {
namespace {

constexpr size_t kOpeningBytes = size_t{16} << 10;
constexpr size_t kMostGroupBytes = size_t{16} << 20;
constexpr double kEndlessCheckpointSeconds = 60;

std::unique_ptr<Stream> stream_for(const Options& options, const Resumption& resumed) {
  if (resumed.run && !resumed.run->progress.empty()) return std::make_unique<Stream>(options, *resumed.run);
  if (resumed.start) return std::make_unique<Stream>(options, *resumed.start);
  return std::make_unique<Stream>(options, std::vector<std::string>());
}

/// Arrays have no text, so their cells are spelled.
void add_to_opening(const Chunk& chunk, std::string& opening) {
  opening += chunk.text().substr(0, kOpeningBytes - std::min(kOpeningBytes, opening.size()));
  std::string space;
  for (const Slice& slice : chunk.slices) {
    const size_t columns = slice.batch->matrix.columns + slice.batch->columns.size();
    for (size_t row = slice.first; row < slice.first + slice.rows && opening.size() < kOpeningBytes; ++row) {
      for (size_t column = 0; column < columns; ++column)
        opening.append(slice.batch->column(column).spell(row, space)).append(",");
    }
  }
}

class StreamRun {
 public:
  StreamRun(Session& session, Input& input, const Resumption& resumed)
      : session_(session), options_(session.options()), input_(input), stream_(stream_for(options_, resumed)) {
    stream_->use_pool(&session.pool());
    if (!options_.predictions) return;
    log_.emplace(*options_.predictions, !input.total_bytes());
    call_.each = [this](const Prediction& prediction) { log_->add(prediction); };
  }

  ModelData run() {
    try {
      session_.begin_stage("learning");
      if (stream_->new_rows() > 0) find_place();
      while (!waiting_.is_last || !waiting_.chunks.empty()) needs_steps() ? take_step() : run_pipeline();
      session_.stop_if_requested();  // Ctrl-C ends a pipe's writer too, which can look like the end of the data
      return conclude("the input ended");
    } catch (const Interrupted&) {
      write_predictions(true);
      if (log_ && stream_->new_rows() > 0) log_->commit();
      save_checkpoint();
      if (!options_.follow || !stream_->model()) throw;
    } catch (const Divergence&) {
      summarise(stream_->running()->snapshot(true));
      throw;
    } catch (const BadInput&) {
      if (session_.has_checkpoint()) save_checkpoint();  // a long run must not lose its last minute to one bad row
      throw;
    }
    return conclude("it was told to stop");
  }

 private:
  /// The same input is read from its start again. Any other is the stream's continuation.
  void find_place() {
    Stream::Bookmark& mark = stream_->bookmark();
    std::string opening;
    for (size_t i = 0; opening.size() < mark.opening.size() && mark.opening.starts_with(opening); ++i) {
      size_t bytes = 1;
      for (const Chunk& chunk : waiting_.chunks) bytes += chunk.size();
      while (i == waiting_.chunks.size() && !waiting_.is_last) waiting_.gather(input_, SIZE_MAX, bytes);
      if (i == waiting_.chunks.size()) break;
      add_to_opening(waiting_.chunks[i], opening);
    }
    expect_well_formed(mark.rows_before_input <= stream_->new_rows());
    if (!mark.opening.empty() && opening.starts_with(mark.opening)) {
      call_.rows_to_pass_over = stream_->new_rows() - mark.rows_before_input;
      return;
    }
    mark.rows_before_input = stream_->new_rows();
    session_.note("The data starts unlike the checkpoint's, so it was learned as what follows its {}.",
                  counted(mark.rows_before_input, "row"));
    if (!input_.total_bytes()) session_.tell(session_.summary().notes.back());
  }

  /// The first rows, and the first bytes of each file that a later run may have to know again, are taken in order.
  bool needs_steps() const {
    return stream_->rows_wanted() > 0 || opening_.size() < kOpeningBytes || !waiting_.chunks.empty();
  }

  void take_step() {
    waiting_.gather(input_, stream_->rows_wanted() + 1, kMostGroupBytes);
    std::vector<Chunk> chunks = std::exchange(waiting_.chunks, {});
    // A followed file that takes another's place is a new input.
    const auto starts_input = [&](const Chunk& chunk) { return options_.follow && chunk.is_first && chunk.index > 0; };
    const auto next = std::find_if(chunks.begin() + (chunks.empty() ? 0 : 1), chunks.end(), starts_input);
    waiting_.chunks.assign(std::make_move_iterator(next), std::make_move_iterator(chunks.end()));
    chunks.erase(next, chunks.end());
    if (chunks.empty()) return after_rows(position_);
    if (starts_input(chunks.front()) && call_.rows_to_pass_over == 0) {
      stream_->bookmark().rows_before_input = stream_->new_rows();
      opening_.clear();
    }
    for (const Chunk& chunk : chunks) add_to_opening(chunk, opening_);
    stream_->learn({.chunks = chunks}, call_);
    stream_->bookmark().opening = opening_;
    if (!has_checked_validation_ && stream_->rows_wanted() == 0) {
      check_validation_file(session_, *stream_->schema());
      has_checked_validation_ = true;
    }
    after_rows(chunks.back().input_position);
  }

  /// Ends at a pause, so that no parsed row waits on a thread that waits for more.
  void run_pipeline() {
    const auto next = [&](Chunk& chunk) {
      waiting_.is_last = !input_.next(chunk);
      if (waiting_.is_last || chunk.size() == 0) return false;
      if (options_.follow && chunk.is_first) waiting_.chunks.push_back(std::move(chunk));
      return waiting_.chunks.empty();
    };
    stream_->learn(next, call_, [&](const Block& block) { after_rows(block.input_position); });
    after_rows(position_);
  }

  void after_rows(uint64_t position) {
    position_ = position;
    if (options_.memory && stream_->running()) stream_->running()->shape().check_size(options_.memory);
    write_predictions(false);
    for (const std::string& news : stream_->history().watch.take_news()) {
      if (!input_.total_bytes()) session_.tell(news);  // a run that will end tells in its summary
    }
    if (std::exchange(reported_rows_, call_.tally.rows) != call_.tally.rows)
      session_.report(call_.tally.rows, share_read(input_, position), 1, &stream_->history().monitor);
    const double period =
        options_.checkpoint_every.value_or(input_.total_bytes() ? INFINITY : kEndlessCheckpointSeconds);
    if (stream_->new_rows() != saved_rows_ && session_.seconds() - saved_at_ >= period) save_checkpoint();
  }

  void write_predictions(bool is_last) {
    const Target* target = stream_->target();
    if (!log_ || target == nullptr) return;
    if (!log_->has_header() && (is_last || target->classes.size() != 1 || stream_->rows_wanted() == 0))
      log_->set_classes(stream_->running()->classes());
    log_->flush();
  }

  void save_checkpoint() {
    if (!options_.output || stream_->new_rows() == 0 || call_.rows_to_pass_over > 0) return;
    const std::optional<ModelData> model = stream_->model();
    session_.save_checkpoint(model ? &*model : nullptr, stream_->state());
    saved_rows_ = stream_->new_rows();
    saved_at_ = session_.seconds();
  }

  ModelData conclude(std::string stop_reason) {
    if (call_.rows_to_pass_over > 0)
      fail("{} starts like the checkpoint's data but has fewer rows. Give the same data", input_.name());
    write_predictions(true);
    Summary& summary = session_.summary();
    summary.left_out = call_.tally.left_out;
    if (stream_->new_rows() == 0)
      check_has_rows({ColumnStatistics(), OrderedStatistics()}, summary.left_out, input_.name());
    std::vector<std::string> notes;
    const std::shared_ptr<StreamModel> running = stream_->settled(&notes);
    summary.notes.insert(summary.notes.begin(), notes.begin(), notes.end());
    running->finish_step();
    StreamModel::Snapshot last = running->snapshot();
    check_has_rows(last.survey, summary.left_out, input_.name());
    ModelData& model = last.model;
    if (model.target.has_classes()) sort_classes(model.schema, options_, model.target);
    std::optional<RowSample> validation;
    if (options_.validate)
      validation = read_validation_file(session_, model.schema, *model.vocabulary, model.target, running->labels());
    code_classes(model.target, running->labels().names(), last.coding);
    weigh_classes(model.target, options_, {}, true, last.coding);
    const std::vector<const uint32_t*> validation_rows = validation ? validation->records() : last.latest_rows;

    summary.rows = stream_->new_rows();
    summary.stop_reason = std::move(stop_reason);
    judge(session_, {.survey = last.survey, .coding = last.coding, .validation = validation_rows}, model);
    if (!validation && !validation_rows.empty()) summary.verdict_rows = "of the latest training rows";
    summarise(last);
    if (summary.progressive_loss >= summary.trace.baseline && summary.warnings.empty() && summary.trace.baseline > 0) {
      session_.warn(
          "On rows that it had not yet learned, the model did no better than the constant baseline: {:.4g} against "
          "{:.4g}.",
          summary.progressive_loss, summary.trace.baseline);
    }
    if (log_) log_->commit();
    return std::move(model);
  }

  void summarise(const StreamModel::Snapshot& snapshot) {
    StreamHistory& history = stream_->history();
    history.monitor.end_steps(stream_->seconds());
    session_.summary().rows = std::max(stream_->new_rows(), history.monitor.rows());
    session_.summary().passes = 1;
    summarise_run(session_, snapshot.model, history.monitor, snapshot.sample());
    const Target& target = snapshot.model.target;
    if (target.has_classes() && target.loss != Loss::kHinge && snapshot.model.rows == stream_->new_rows()) {
      double& entropy = session_.summary().trace.baseline = 0;  // a sample tells little of a rare class
      for (const double share : target.baseline) entropy -= share * std::log(share);
    }
    history.watch.summarise(session_.summary());
  }

  Session& session_;
  const Options& options_;
  Input& input_;
  std::unique_ptr<Stream> stream_;
  Stream::Call call_;
  std::optional<PredictionLog> log_;
  ChunkGroup waiting_;
  std::string opening_;
  bool has_checked_validation_ = false;
  uint64_t position_ = 0;
  uint64_t reported_rows_ = 0;
  uint64_t saved_rows_ = stream_->new_rows();
  double saved_at_ = 0;
};

}  // namespace

ModelData train_on_stream(Session& session, Input& input, const Resumption& resumed) {
  return StreamRun(session, input, resumed).run();
}

}  // namespace schuss
