#pragma once

#include <functional>

#include "data/row_sample.h"
#include "features/survey.h"
#include "metrics/cost_monitor.h"
#include "online/drift_tracker.h"
#include "online/prediction_maker.h"
#include "online/recent_rows.h"
#include "online/stream_start.h"
#include "online/stream_watch.h"
#include "optim/descent.h"

namespace schuss {

using OnPrediction = std::function<void(const Prediction&)>;

/// What a stream has seen of its costs and labels. It outlives the models of the stream's start.
struct StreamHistory {
  CostMonitor monitor;
  StreamWatch watch;

  void serialize(auto& archive) { archive(monitor, watch); }
};

/// A model whose columns are settled, and which learns from records as they come. Its course does not depend on how
/// they are cut into calls.
class StreamModel {
 public:
  /// Who hears of the rows. Either may be null.
  struct Audience {
    StreamHistory* history = nullptr;
    const OnPrediction* each = nullptr;
    double seconds = 0;
  };

  /// The running state as a model, and the coding and the survey that go with it.
  struct Snapshot {
    ModelData model;  ///< It shares the running vocabulary.
    LabelCoding coding;
    Survey survey;
    /// Filled where the model has left the earlier rows behind, and is to be judged on these.
    std::vector<const uint32_t*> latest_rows;

    Batch sample() const;
  };

  /// Refers to the options. It does not follow drift in its first `replayed_rows`.
  StreamModel(const Options& options, StreamStart start, uint64_t replayed_rows);
  StreamModel(const Options& options, ArchiveReader& archive);
  StreamModel(const StreamModel&) = delete;
  StreamModel& operator=(const StreamModel&) = delete;
  void save(ArchiveWriter& archive) const;

  const Schema& schema() const { return model_.schema; }
  const Target& target() const { return model_.target; }
  Vocabulary& vocabulary() const { return *model_.vocabulary; }
  const Shape& shape() const { return descent_->shape(); }
  double rate() const { return rate_; }
  Vocabulary& labels() { return labels_; }
  /// Those of a trained model included.
  uint64_t rows() const { return model_.rows + sums_.rows(); }
  ModelDescription describe() const;
  /// As a model sorts them.
  const std::vector<std::string>& classes() const { return predictions_.classes(); }
  bool predictions_touch_state() const { return descent_->settings().rule.is_lazy(); }
  bool is_following_drift() const { return drift_ && drift_->is_gaining(); }

  /// The records must be those of one block. Throws Divergence.
  void learn(Records records, const Audience& audience);
  /// Leaves the course of learning as it is.
  void predict(Records records, const OnPrediction& each);
  /// Steps with the rows of an unfinished mini-batch.
  void finish_step() { descent_->finish_step(); }

  /// Has the average of the weights, unless that has fallen behind the stream or `takes_latest`.
  Snapshot snapshot(bool takes_latest = false) const;

 private:
  void build();
  /// Throws Malformed unless the parts of a stored state suit each other.
  void check() const;
  bool has_slots() const;
  void gain_confidence();
  void transfer(auto& archive);
  size_t next_stretch(Records records);
  void add_next_label(StreamHistory* history);
  void widen_to_softmax(StreamHistory* history);
  void learn_stretch(Records records, const Audience& audience);
  void learn_tile(Records records, const kernels::Rows& rows, float scale, const Audience& audience);
  void predict_tile(Records records, const OnPrediction& each);
  void keep_predictions(const Rescaling& change);
  void choose_weights(Snapshot& snapshot) const;
  std::vector<Setting> settings() const;
  void restart_drift(uint64_t idle_rows = 0);

  const Options& options_;
  ModelData model_;  // its weights are in the descent, and its classes are not sorted
  Layout layout_;
  double label_origin_ = 0;
  double rate_ = 0;
  bool is_interim_ = false;
  bool lacks_weight_factor_ = false;
  Vocabulary labels_;
  LabelCoding coding_;
  std::optional<RunningScales> running_scales_;
  std::unique_ptr<Descent> descent_;
  std::optional<DriftTracker> drift_;
  ColumnStatistics sums_;  // of the label
  OrderedStatistics class_sums_;
  std::optional<RowSample> sample_;
  RecentRows recent_;

  PredictionMaker predictions_;
  Batch batch_;
  std::vector<Rescaling> changes_;
  Buffer<float> scores_;
  Buffer<float> costs_;
};

}  // namespace schuss
