#include "study/learning_curve.h"

#include <algorithm>
#include <numeric>

#include "base/pipeline.h"
#include "study/curve_verdict.h"
#include "study/hold_out.h"
#include "study/row_means.h"
#include "study/sample_fit.h"

namespace schuss {
namespace {

constexpr size_t kFolds = 10;
constexpr size_t kEnoughValidationRows = 20'000;
constexpr size_t kDisjointSamples = 4;

/// One sequence of nested samples: the first rows of `order`, ever more of them.
struct Repeat {
  std::vector<const uint32_t*> order;
  size_t first_row = 0;  ///< Where `order` starts among the rows of all repeats. It may wrap round.
  Dataset validation;
  size_t first_validation_row = 0;
  Weights weights;  ///< Of the last fit.
};

struct Measurement {
  RowMeans train;
  RowMeans validation;
};

class CurveRun {
 public:
  CurveRun(Session& session, Problem& problem)
      : session_(session), problem_(problem), split_(hold_out(problem, kFolds)), fitter_(session, problem) {
    const bool has_folds = problem.survey().sample_is_everything && problem.validation().empty();
    has_folds ? make_folds() : make_disjoint_samples();
  }

  LearningCurve run() {
    session_.begin_stage("learning");
    const std::vector<uint64_t> sizes = sample_sizes();
    const auto all_work = static_cast<double>(std::accumulate(sizes.begin(), sizes.end(), uint64_t{0}));
    LearningCurve curve;
    RowMeans previous(0);
    Estimate last_gain;
    uint64_t work = 0;
    for (const uint64_t size : sizes) {
      session_.report(work, static_cast<double>(work) / all_work);
      CurvePoint& point = curve.points.emplace_back();
      Measurement measurement = measure(size, point);
      const Estimate train = measurement.train.mean();
      const Estimate validation = measurement.validation.mean();
      point = {point.rows, point.fits, train.value, train.error, validation.value, validation.error};
      last_gain = measurement.validation.gain_over(previous);
      previous = std::move(measurement.validation);
      work += size;
    }
    curve.input = describe_input(session_, problem_, validated_);
    add_verdict(last_gain, curve);
    return curve;
  }

 private:
  /// Few rows take turns at being held out, so that more of them can be validated on.
  void make_folds() {
    const Records sample = problem_.survey().sample;
    const size_t held = split_.validation.size();
    // A descent costs a whole table of weights, however few its rows.
    const size_t folds = std::min((kEnoughValidationRows + held - 1) / held, fitter_.is_exact() ? kFolds : 2);
    for (size_t fold = 0; fold < folds; ++fold) {
      const size_t end = (fold + 1) * held;
      Repeat& repeat = repeats_.emplace_back(Repeat{.first_row = end,
                                                    .validation = dataset_of(sample.subspan(fold * held, held)),
                                                    .first_validation_row = fold * held});
      for (size_t i = 0; i < split_.training_rows; ++i) repeat.order.push_back(sample[(end + i) % sample.size()]);
    }
    validated_ = sample.first(folds * held);
  }

  /// Small samples are drawn several times, without overlap. The first sequence goes on to all rows.
  void make_disjoint_samples() {
    const Dataset validation = dataset_of(split_.validation);
    const size_t share = split_.training_sample.size() / kDisjointSamples;
    for (size_t i = 0; i < (fitter_.is_exact() ? kDisjointSamples : 1); ++i) {
      const Records rows = i == 0 ? split_.training_sample : split_.training_sample.subspan(i * share, share);
      repeats_.push_back({.order = {rows.begin(), rows.end()}, .first_row = i * share, .validation = validation});
    }
    validated_ = split_.validation;
  }

  Dataset dataset_of(Records records) const { return {records, problem_.featuriser(), session_.pool()}; }

  /// All sizes together have twice the rows of the largest, or for the costlier descents one and a half times.
  std::vector<uint64_t> sample_sizes() const {
    const uint64_t factor = fitter_.is_exact() ? 2 : 3;
    const uint64_t smallest = std::clamp<uint64_t>(split_.training_rows / 32, 4, fitter_.is_exact() ? 32 : 200);
    std::vector<uint64_t> sizes = {split_.training_rows};
    while (sizes.back() / factor >= smallest) sizes.push_back(sizes.back() / factor);
    std::ranges::reverse(sizes);
    return sizes;
  }

  Subset subset_of(const Repeat& repeat, uint64_t size, ThreadPool& pool) const {
    const Records at_hand = Records(repeat.order).first(std::min<uint64_t>(size, repeat.order.size()));
    Subset subset{.rows = size, .at_hand = Dataset(at_hand, problem_.featuriser(), pool)};
    if (size == at_hand.size()) return subset;
    RankRange range = split_.training_range;
    if (size < split_.training_rows) {
      // Ranks are uniform, so a share of their range holds about that share of the rows.
      range.last = range.first + (range.last - range.first) / split_.training_rows * size;
      const RowRanks ranks(session_.seed());
      subset.rows = 0;
      for (uint64_t row = 0; row < problem_.rows(); ++row)
        subset.rows += ranks(row) - range.first <= range.last - range.first ? 1 : 0;
    }
    subset.range = range;
    return subset;
  }

  /// Sets the rows and fits of the point.
  Measurement measure(uint64_t size, CurvePoint& point) {
    if (size > repeats_.back().order.size()) repeats_.resize(1);
    point.fits = repeats_.size();
    std::vector<Predictions> on_train(repeats_.size());
    std::vector<Predictions> on_validation(repeats_.size());
    const auto fit = [&](size_t i, ThreadPool& pool) {
      Repeat& repeat = repeats_[i];
      const Subset subset = subset_of(repeat, size, pool);
      repeat.weights = fitter_.fit(subset, repeat.validation, std::move(repeat.weights), pool);
      on_train[i] = predict(subset.at_hand, repeat.weights, pool);
      on_validation[i] = predict(repeat.validation, repeat.weights, pool);
      if (i == 0) point.rows = subset.rows;
    };
    if (repeats_.size() == 1) {
      fit(0, session_.pool());
    } else {
      parallel_for(session_.pool(), repeats_.size(), [&](size_t i) {
        ThreadPool alone(1);
        fit(i, alone);
      });
    }
    const size_t period = problem_.survey().sample.size();
    Measurement measurement{.train = RowMeans(period), .validation = RowMeans(validated_.size())};
    for (size_t i = 0; i < repeats_.size(); ++i) {
      measurement.train.add(repeats_[i].first_row, row_losses(on_train[i], problem_.target()), on_train[i].weights);
      measurement.validation.add(repeats_[i].first_validation_row, row_losses(on_validation[i], problem_.target()),
                                 on_validation[i].weights);
    }
    return measurement;
  }

  Session& session_;
  const Problem& problem_;
  HoldOut split_;
  SampleFitter fitter_;
  std::vector<Repeat> repeats_;
  Records validated_;
};

}  // namespace

LearningCurve learning_curve(Session& session, Problem& problem) { return CurveRun(session, problem).run(); }

}  // namespace schuss
