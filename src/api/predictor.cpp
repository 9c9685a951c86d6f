#include "schuss/predictor.h"

#include <algorithm>
#include <cmath>

#include "api/plain_scorer.h"
#include "api/scoring.h"
#include "features/answers.h"
#include "formats/reader.h"
#include "train/level_doubts.h"

namespace schuss {
namespace {

/// Starting a thread takes about as long as this many chunks of arrays do.
constexpr size_t kChunksForOneThread = 6;
constexpr size_t kPartsForThreads = 6;

void write_answers(const Target& target, double origin, Quantity quantity, const float* scores, size_t rows,
                   size_t width, double* out) {
  const size_t stride = target.loss_function().width();
  if (target.loss == Loss::kPoisson) {  // apart, or the compiler may take the exponential for every loss
    for (size_t r = 0; r < rows; ++r) out[r] = amount_of(target, origin, scores[r]);
  } else if (!target.has_classes()) {
    for (size_t r = 0; r < rows; ++r) out[r] = linear_amount_of(target, origin, scores[r], target.scale);
  } else if (quantity == Quantity::kPrediction) {
    for (size_t r = 0; r < rows; ++r) out[r] = static_cast<double>(target.best_class(scores + r * stride));
  } else if (quantity == Quantity::kProbabilities) {
    for (size_t r = 0; r < rows; ++r) probabilities_of(target, scores + r * stride, std::span(out + r * width, width));
  } else {
    for (size_t r = 0; r < rows; ++r) std::copy_n(scores + r * stride, width, out + r * width);
  }
}

}  // namespace

struct Predictor::State {
  Options options;
  Model given;
  std::shared_ptr<const ModelData> model = ready_to_score({std::shared_ptr<void>(), &given.data()});
  double origin = model->schema.label().origin;
  Vocabulary labels = Vocabulary::for_labels();
  LabelCoding coding{};
  Featuriser featuriser{model->schema.layout(), model->scales, model->target, coding};
  Reader reader{model->schema, std::as_const(*model->vocabulary), labels, Purpose::kPredict, options.skip_bad_rows};
  PlainScorer plain{*model};
  std::vector<PlainScorer::Scratch> plain_scratches{};
  std::vector<Scored> scratches{};
  std::vector<Buffer<double>> answers{};

  void answer(const Block& block, Quantity quantity, size_t width, Scored& scored, Buffer<double>& numbers) const {
    scored.score(featuriser, block.records, model->weights);
    double* out = scratch(numbers, (block.records.size() + block.bad_rows.size()) * width);
    size_t done = 0;
    const auto write_up_to = [&](size_t row) {
      write_answers(model->target, origin, quantity, scored.scores.data() + done * model->weights.shape.score_width(),
                    row - done, width, out);
      out += (row - std::exchange(done, row)) * width;
    };
    for (const BadRow& bad : block.bad_rows) {
      write_up_to(bad.rows_before);
      out = std::fill_n(out, width, NAN);
    }
    write_up_to(block.records.size());
  }

  /// Returns SIZE_MAX, or else how many rows it answered before one that needs the general way.
  size_t answer_plainly(std::span<const PlainScorer::Part> parts, Quantity quantity, size_t width, const Take& take) {
    ThreadPool pool(parts.size() < kPartsForThreads ? 1 : options.threads.value_or(0));
    plain_scratches.resize(std::max(plain_scratches.size(), pool.size()));
    answers.resize(std::max(answers.size(), pipeline_depth(pool)));
    std::atomic<bool> has_failed = false;
    size_t rows = 0;
    const auto transform = [&](Ticket ticket) {
      const PlainScorer::Part& part = parts[ticket.index];
      PlainScorer::Scratch& room = plain_scratches[ticket.worker];
      const size_t good = plain.score(part, room) ? part.rows : 0;
      write_answers(model->target, origin, quantity, room.scores.data(), good, width,
                    scratch(answers[ticket.slot], good * width));
    };
    const auto consume = [&](Ticket ticket) {
      if (has_failed || answers[ticket.slot].empty()) return has_failed.store(true);
      take(answers[ticket.slot]);
      rows += parts[ticket.index].rows;
    };
    Pipeline{.fetch = [&](Ticket ticket) { return ticket.index < parts.size() && !has_failed; },
             .transform = transform,
             .consume = consume,
             .depth = pipeline_depth(pool)}
        .run(pool);
    return has_failed ? rows : SIZE_MAX;
  }
};

Predictor::Predictor(const Model& model, const Options& options) : state_(new State{options, model}) {
  check_options(options, Command::kPredict);
}

Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

size_t Predictor::width(Quantity quantity) const {
  const Target& target = state_->model->target;
  if (!target.has_classes() || quantity == Quantity::kPrediction) return 1;
  return quantity == Quantity::kProbabilities ? target.classes.size() : target.loss_function().outputs;
}

RowsLeftOut Predictor::predict(const Data& data, Quantity quantity, const Take& take) {
  State& state = *state_;
  size_t numbers_given = 0;
  if (const std::vector<PlainScorer::Part> parts = state.plain.divide(data); !parts.empty()) {
    const size_t rows = state.answer_plainly(parts, quantity, width(quantity), take);
    if (rows == SIZE_MAX) return {};
    numbers_given = rows * width(quantity);
  }
  Input input(data, state.options, nullptr, &state.model->schema);
  const bool is_small = input.head_is_everything() && input.head().size() <= kChunksForOneThread;
  ThreadPool pool(is_small ? 1 : state.options.threads.value_or(0));
  state.scratches.resize(std::max(state.scratches.size(), pool.size()));
  state.answers.resize(std::max(state.answers.size(), pipeline_depth(pool)));
  const auto answer = [&state, quantity, this](const Chunk&, const Block& block, Ticket ticket) {
    state.answer(block, quantity, width(quantity), state.scratches[ticket.worker], state.answers[ticket.slot]);
  };
  UnseenLevels unseen(*state.model);
  const auto give = [&](const Block& block, Ticket ticket) {
    unseen.add(block.records);
    const std::span<const double> numbers = state.answers[ticket.slot];
    const size_t known = std::min(numbers_given, numbers.size());
    numbers_given -= known;
    take(numbers.subspan(known));
  };
  state.reader.restart();
  state.reader.read(input, pool, {.prepare = std::cref(answer), .consume = std::cref(give)});
  return with_doubts(state.reader.left_out(), unseen.warnings());
}

std::vector<double> Predictor::predict(const Data& data, Quantity quantity) {
  std::vector<double> all;
  predict(data, quantity, [&](std::span<const double> rows) { all.insert(all.end(), rows.begin(), rows.end()); });
  return all;
}

}  // namespace schuss
