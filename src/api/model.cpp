#include <algorithm>
#include <cmath>

#include "api/inspection.h"
#include "api/prediction_csv.h"
#include "api/scoring.h"
#include "base/fail.h"
#include "base/file_lock.h"
#include "features/fit_target.h"
#include "formats/reader.h"
#include "metrics/scorecard.h"
#include "schuss/schuss.h"
#include "train/label_gate.h"
#include "train/level_doubts.h"
#include "train/model_file.h"

namespace schuss {
namespace {

/// With many classes, a chunk of short rows has far more scores than bytes. It is then scored in pieces.
size_t most_rows_at_once(const ModelData& model) { return (size_t{1} << 22) / model.weights.shape.score_width(); }

/// The part of a block that predictions need, for `count` records and the bad rows before each.
Block piece_of(const Block& block, size_t first, size_t count) {
  const size_t end = std::min(first + count, block.records.size());
  Block piece;
  piece.records.assign(block.records.data() + first, block.records.data() + end);
  if (end <= block.tags.size()) piece.tags.assign(block.tags.data() + first, block.tags.data() + end);
  for (const BadRow& bad : block.bad_rows) {
    if (bad.rows_before >= first && (bad.rows_before < end || end == block.records.size()))
      piece.bad_rows.push_back({.line = bad.line, .rows_before = bad.rows_before - first});
  }
  return piece;
}

}  // namespace

std::shared_ptr<const ModelData> ready_to_score(const std::shared_ptr<const ModelData>& model) {
  if (model->scales.entry_factors.empty() || model->scales.text_length > 0 || !model->scales.crosses.empty())
    return model;
  auto ready = std::make_shared<ModelData>(*model);
  const kernels::Table<float> table = ready->weights.table();
  for (size_t slot = 0; slot < ready->weights.shape.slots; ++slot) {
    for (float& weight : std::span(table.slot(slot), table.width)) weight *= model->scales.entry_factor(slot);
  }
  ready->scales.entry_factors = {};
  return ready;
}

std::string_view version() { return SCHUSS_VERSION; }

Model Model::load(const std::string& path) {
  ModelFile file = read_model_file(path);
  file.expect_model(path);
  return Model(std::make_shared<ModelData>(std::move(*file.model)));
}

void Model::save(const std::string& path) const {
  FileLock::check_is_free(path);
  AtomicFile file(path);
  write_model_file(data_.get(), nullptr, file);
}

std::string Model::to_bytes() const { return model_file_bytes(data_.get(), nullptr); }

Model Model::from_bytes(std::string_view bytes) {
  ModelFile file = read_model_bytes(bytes, "the stored model");
  file.expect_model("the stored model");
  return Model(std::make_shared<ModelData>(std::move(*file.model)));
}

ModelDescription Model::describe() const { return data_->describe(); }

Inspection Model::inspect() const { return inspect_model(*data_); }

std::vector<std::string> score_rows(const ModelData& model, const Options& options, ThreadPool& pool,
                                    Scorecard& scorecard,
                                    const std::function<void(Reader&, const Reader::Stages&)>& read) {
  Vocabulary labels = Vocabulary::for_labels();
  LabelCoding coding;
  const Featuriser featuriser{model.schema.layout(), model.scales, model.target, coding};
  std::vector<Scored> parts(pipeline_depth(pool));
  UnseenLevels unseen(model);
  const size_t most_rows = most_rows_at_once(model);
  const auto piece_from = [&](const Block& block, size_t first) {
    return Records(block.records).subspan(first, std::min(most_rows, block.records.size() - first));
  };

  const auto prepare = [&](const Chunk&, const Block& block, Ticket ticket) {
    parts[ticket.slot].score(featuriser, piece_from(block, 0), model.weights);
  };
  const auto consume = [&](const Block& block, Ticket ticket) {
    Scored& part = parts[ticket.slot];
    code_classes(model.target, labels.names(), coding);
    unseen.add(block.records);
    for (size_t first = 0; first < block.records.size(); first += most_rows) {
      const Records records = piece_from(block, first);
      // Rows with a bad label have been left out since.
      if (first > 0 || !block.bad_rows.empty()) part.score(featuriser, records, model.weights);
      featuriser.fill_labels(records, part.batch);
      scorecard.add(part.batch.rows(), part.scores.data());
    }
  };
  Reader reader(model.schema, std::as_const(*model.vocabulary), labels, Purpose::kEvaluate, options.skip_bad_rows);
  read(reader, {prepare, consume, gate_for_known_classes(model.target.classes)});
  return unseen.warnings();
}

Evaluation evaluation_of(Scorecard& scorecard, const RowsLeftOut& left_out, std::string_view input_name) {
  Evaluation evaluation = scorecard.result();
  if (evaluation.rows == 0) fail("{} has no rows with a label", input_name);
  if (std::isnan(evaluation.metrics.front().baseline)) fail("every row of {} has the weight 0", input_name);
  evaluation.left_out = left_out;
  return evaluation;
}

Evaluation Model::evaluate(const Data& data, const Options& options) const {
  check_options(options, Command::kEval);
  const std::shared_ptr<const ModelData> ready = ready_to_score(data_);
  ThreadPool pool(options.threads.value_or(0));
  Input input(data, options, nullptr, &ready->schema);
  Scorecard scorecard(ready->target);
  RowsLeftOut left_out;
  const auto unseen = score_rows(*ready, options, pool, scorecard, [&](Reader& reader, const Reader::Stages& stages) {
    reader.read(input, pool, stages);
    left_out = reader.left_out();
  });
  return evaluation_of(scorecard, with_doubts(left_out, unseen), input.name());
}

RowsLeftOut Model::predict(const Data& data, const std::function<void(std::string_view)>& write,
                           const Options& options) const {
  check_options(options, Command::kPredict);
  const std::shared_ptr<const ModelData> ready = ready_to_score(data_);
  const ModelData& model = *ready;
  ThreadPool pool(options.threads.value_or(0));
  Input input(data, options, nullptr, &model.schema);
  if (input.head().empty()) fail("{} has no rows", input.name());
  Vocabulary labels = Vocabulary::for_labels();
  const LabelCoding coding;
  const Featuriser featuriser{model.schema.layout(), model.scales, model.target, coding};
  const PredictionCsv csv(model, input.head().front().source->has_tags);
  std::vector<Scored> scratches(pool.size());
  std::vector<Buffer<char>> texts(pipeline_depth(pool));
  const size_t most_rows = most_rows_at_once(model);

  const auto format = [&](const Block& block, Scored& scored, Buffer<char>& text) {
    scored.score(featuriser, block.records, model.weights);
    csv.format(block, scored.scores.data(), text);
  };
  const auto prepare = [&](const Chunk&, const Block& block, Ticket ticket) {
    if (block.records.size() <= most_rows) format(block, scratches[ticket.worker], texts[ticket.slot]);
  };
  UnseenLevels unseen(model);
  const auto consume = [&](const Block& block, Ticket ticket) {
    Buffer<char>& text = texts[ticket.slot];
    unseen.add(block.records);
    if (ticket.index == 0) write(csv.header());
    if (block.records.size() <= most_rows) return write({text.data(), text.size()});
    Scored scored;
    for (size_t first = 0; first < block.records.size(); first += most_rows) {
      format(piece_of(block, first, most_rows), scored, text);
      write({text.data(), text.size()});
    }
  };
  Reader reader(model.schema, std::as_const(*model.vocabulary), labels, Purpose::kPredict, options.skip_bad_rows);
  reader.read(input, pool, {.prepare = prepare, .consume = consume});
  return with_doubts(reader.left_out(), unseen.warnings());
}

}  // namespace schuss
