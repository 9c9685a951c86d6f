#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schuss/options.h"

namespace schuss {

struct Metric {
  std::string name;
  double value = 0;
  double baseline = 0;  ///< Of the best constant prediction for the training rows.
};

/// Rows that were read, apart from those that count.
struct RowsLeftOut {
  uint64_t unlabelled = 0;
  uint64_t skipped = 0;
  std::string first_skipped;  ///< Where and why.
  /// Warnings of what else did not count: lines under a table, or levels that the model does not know.
  std::vector<std::string> doubts;

  /// For the user: those, and one if any row was skipped. `row` is what to call one.
  std::vector<std::string> warnings(std::string_view row = "bad row") const;
};

struct Evaluation {
  uint64_t rows = 0;
  RowsLeftOut left_out;
  std::vector<Metric> metrics;  ///< The first measures what the model was trained for. Lower is better there.
};

struct ColumnReport {
  std::string name;
  std::string kind;           ///< number, category, text, label, weight or ignored.
  uint64_t levels = 0;        ///< Categories or words with a weight of their own.
  bool hashed = false;        ///< It has more than those.
  std::optional<double> low;  ///< Numbers are held within these bounds.
  std::optional<double> high;
};

/// An option as it would be typed.
struct Setting {
  std::string name;
  std::string value;    ///< Empty for a flag.
  bool chosen = false;  ///< By schuss, not by the user. Known only in a summary.

  void serialize(auto& archive) { archive(name, value); }
};

struct ModelDescription {
  ModelKind kind = ModelKind::kLinear;
  Format format = Format::kCsv;
  Loss loss = Loss::kSquared;
  std::string label;
  std::vector<std::string> classes;  ///< Of two, the second is the positive one.
  std::vector<ColumnReport> columns;
  bool has_names = false;  ///< The data named its columns. Otherwise they are c1, c2 and so on.
  std::vector<Setting> settings;
  uint64_t rows = 0;  ///< Learned from.
};

struct NamedWeight {
  std::string name;
  std::vector<double> values;  ///< In the input's own units. One, or one for each class.
  double effect = 0;           ///< The standard deviation that it gives the score.
  bool hashed = false;         ///< Other features may share it.
  /// Of an FM: `rank` left factors and as many right ones, for each value. A pair of features adds the product of one's
  /// left and the other's right factors, both ways round, times both distances from `centre`.
  /// Of a network: the weight for each unit of the first layer, which applies to the distance from `centre`.
  std::vector<double> factors;
  double centre = 0;
};

/// What a number with knots adds to the score, which is 0 on average. It is straight between its points.
struct NumberCurve {
  std::string name;
  std::vector<double> x;
  std::vector<std::vector<double>> y;  ///< At each x. One list, or one for each class.
  double effect = 0;
};

struct Collisions {
  uint64_t own_slots = 0;  ///< Sparse features that cannot collide.
  uint64_t table_slots = 0;
  uint64_t used_slots = 0;
  double hashed_features = 0;  ///< Estimated from the slots in use.
  double colliding_share = 0;  ///< Of the hashed features.
};

/// Each layer but the last is followed by max(x, 0).
struct NetworkLayer {
  std::vector<std::vector<double>>
      weights;  ///< [input][output]. Empty in the first layer, whose inputs are the features.
  std::vector<double> biases;
};

/// A network has no intercept and no values. For it and for an FM, an effect is the size of all a feature's weights,
/// times its spread.
struct Inspection {
  ModelDescription model;

  std::vector<double> intercept;
  std::vector<NamedWeight> weights;  ///< By falling effect.
  std::vector<NumberCurve> curves;   ///< Likewise. These numbers are not among the weights.
  bool words_are_weighted = false;   ///< Weights of words apply to counts whose rows are scaled to unit length.
  std::vector<NetworkLayer> layers;
  Collisions collisions;
};

/// Costs are in the label's units and leave the penalty out, except where a pass has a single cost.
struct TracePoint {
  uint64_t rows = 0;
  double passes = 0;
  double seconds = 0;
  double cost = 0;       ///< The mean over the last window, or the objective of a batch method.
  double mean_cost = 0;  ///< The mean over all rows since the previous point.
  double weight = 1;     ///< Of those rows together.

  void serialize(auto& archive) { archive(rows, passes, seconds, cost, mean_cost, weight); }
};

struct Trace {
  uint64_t window = 0;              ///< Rows.
  std::vector<TracePoint> steps;    ///< Of stochastic and mini-batch descent: each row's cost before its update.
  std::vector<TracePoint> batches;  ///< Of batch descent and L-BFGS, which come after any steps.
  std::vector<TracePoint> validation;
  double baseline = 0;  ///< The cost of the best constant prediction.

  void serialize(auto& archive) { archive(window, steps, batches, validation, baseline); }
};

/// What a run knows of its convergence beyond the trace. Costs are in the label's units.
struct Symptoms {
  bool diverged = false;
  bool stopped_itself = false;  ///< L-BFGS converged, or the validation loss stopped falling.
  bool averaged = false;        ///< The model is an average of late weights.
  double wander = 0;            ///< The cost that the noise of the last steps adds to the minimum.
  double headroom = 0;          ///< The share of the cost that weights at least twice as large would save.
};

enum class Convergence : uint8_t { kConverged, kImproving, kNoisy, kWandering, kFlat, kRising };

struct Diagnosis {
  Convergence state = Convergence::kConverged;
  std::string finding;
  std::string advice;  ///< May be empty.
};

/// The verdict's rows in more detail. Only the parts that suit the loss are filled.
struct VerdictDetail {
  struct Point {
    double x = 0;
    double y = 0;
  };
  std::vector<Point> roc;                      ///< Shares of false and of true positives.
  std::vector<Point> calibration;              ///< Predicted probability, and the share that came true.
  std::vector<std::string> confusion_classes;  ///< Of many classes, the commonest.
  std::vector<std::vector<double>> confusion;  ///< [actual][predicted], with one more for all other classes.
  std::vector<Point> residuals;                ///< The prediction, and the label minus it.
};

/// A lasting shift in a stream's loss or labels.
struct StreamChange {
  uint64_t row = 0;  ///< About where it began.
  std::string what;
  double before = 0;
  double after = 0;
  std::string text;  ///< All that as a sentence.

  void serialize(auto& archive) { archive(row, what, before, after, text); }
};

struct StreamFindings {
  uint64_t change_count = 0;
  std::vector<StreamChange> changes;  ///< The latest.
  Metric against_last_label;          ///< Over all rows, each before its update. The baseline repeats the last label.
};

/// The rounds of one kind that a run on a cluster made, all together.
struct RoundTally {
  std::string step;
  uint64_t rounds = 0;
  double seconds = 0;
  uint64_t request_bytes = 0;  ///< That each worker got.
  uint64_t sum_bytes = 0;      ///< Of the largest sum that the driver got in each round.
};

struct Summary {
  ModelDescription model;
  uint64_t rows = 0;  ///< In one pass.
  RowsLeftOut left_out;
  std::vector<uint64_t> shard_rows;
  std::vector<RoundTally> rounds;
  uint64_t passes = 0;
  double seconds = 0;
  double progressive_loss = 0;  ///< The mean over the first pass, without the penalty, in the label's units.
  std::string stop_reason;
  Evaluation verdict;
  std::string verdict_rows;      ///< Which rows it was measured on.
  VerdictDetail verdict_detail;  ///< Filled only for a report.
  Trace trace;
  Symptoms symptoms;
  Diagnosis diagnosis;
  std::optional<StreamFindings> stream;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

struct Progress {
  std::string_view stage;            ///< reading, tuning, learning or finishing.
  uint64_t rows = 0;                 ///< In this stage.
  uint64_t pass = 0;                 ///< From 1, or 0 outside a pass.
  double seconds = 0;                ///< In this stage.
  std::optional<double> share_done;  ///< Of the stage, or of the pass where their number is open.
  std::optional<double> seconds_left;
  std::optional<double> cost;
  const Trace* trace = nullptr;
};

}  // namespace schuss
