#pragma once

#include "base/stopwatch.h"
#include "online/intake.h"
#include "online/stream_model.h"
#include "train/model_file.h"

namespace schuss {

/// Learns from rows as they arrive, from the first on. Whether a row is accepted may depend on the later rows of its
/// call. What is learned does not.
class Stream {
 public:
  struct Call {
    OnPrediction each;                    ///< May be empty.
    std::function<void()> before_change;  ///< Once all rows are known to be good. It may throw, which changes nothing.
    bool needs_labels = false;            ///< A row without one is bad, and not left out.
    uint64_t rows_to_pass_over = 0;       ///< Counts down.
    ReadTally tally;
  };

  /// Where the stream stands in its input, for whoever feeds it.
  struct Bookmark {
    std::string opening;             ///< The input's first bytes.
    uint64_t rows_before_input = 0;  ///< From the inputs that this one continues.
    std::string server;

    void serialize(auto& archive) { archive(opening, rows_before_input, server); }
  };

  /// With `takes_weights`, any call may bring weights apart from its columns.
  Stream(Options options, std::vector<std::string> classes, bool takes_weights = false);
  /// The options must have adopted the model's settings.
  Stream(Options options, const ModelData& known, bool takes_weights = false);
  /// Goes on from a checkpoint, whose options these must have adopted.
  Stream(Options options, const RunState& state);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Learns all rows or, if one is bad, none.
  void learn(Arrival arrival, Call& call);
  /// The same for a call that wants no predictions. A few rows may wait for others, with which they take less time, so
  /// catch_up() must come before any other use of the stream.
  void learn_soon(Arrival arrival, Call& call);
  void catch_up();
  /// Once it has started: parses the chunks that `next` gives on all threads, and stops at a bad row.
  void learn(const std::function<bool(Chunk&)>& next, Call& call, const std::function<void(const Block&)>& after_block);
  /// A row that is left out gets an empty prediction. It may run beside a learn() up to its before_change().
  void predict(Arrival arrival, const OnPrediction& each, ReadTally& tally);

  /// For fits and for parsing. With null it works alone again.
  void use_pool(ThreadPool* pool) { pool_ = pool != nullptr ? pool : &alone_; }
  const Options& options() const { return options_; }
  /// While it still keeps its first rows, how many more it will keep at most. Afterwards 0.
  size_t rows_wanted() const;
  /// Null before the first row.
  const Schema* schema() const { return model_ ? &model_->schema() : nullptr; }
  const Target* target() const { return model_ ? &model_->target() : nullptr; }
  /// Whether predict() changes weights and puts them back, so that it cannot run beside model() and state().
  bool predictions_touch_state() const { return model_ && model_->predictions_touch_state(); }
  bool is_following_drift() const { return model_ && model_->is_following_drift(); }
  /// Those that it has taken, and with them those of a trained model.
  uint64_t new_rows() const { return rows_; }
  uint64_t rows() const { return earlier_rows_ + rows_; }
  StreamHistory& history() { return history_; }
  const StreamHistory& history() const { return history_; }
  Bookmark& bookmark() { return bookmark_; }
  double seconds() const { return clock_.seconds(); }

  /// Null before the first row.
  std::shared_ptr<StreamModel> running() const { return model_; }
  /// The model to keep if no more rows came. Null before the first row. `notes`, which may be null, gets what the user
  /// should know of how the rows were understood.
  std::shared_ptr<StreamModel> settled(std::vector<std::string>* notes = nullptr) const;
  /// That model as a file holds it. Empty while it cannot predict.
  std::optional<ModelData> model() const;
  RunState state() const;

 private:
  class FirstFits;

  void adopt(std::shared_ptr<StreamModel> model);
  void transfer(auto& archive);
  std::span<Block> vet(Arrival arrival, Call& call) const;
  void take(const Block& block, Call& call);

  Options options_;
  ThreadPool alone_{1};
  ThreadPool* pool_ = &alone_;
  Stopwatch clock_;

  // What a checkpoint holds
  uint64_t earlier_rows_ = 0;
  uint64_t rows_ = 0;
  std::vector<std::string> notes_;
  std::unique_ptr<FirstFits> first_fits_;  // null once the stream has started
  std::shared_ptr<StreamModel> model_;
  StreamHistory history_;
  Bookmark bookmark_;

  std::unique_ptr<Intake> learning_;
  std::unique_ptr<Intake> predicting_;
  Block waiting_;
};

}  // namespace schuss
