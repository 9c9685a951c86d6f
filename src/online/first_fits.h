#pragma once

#include "online/first_kinds.h"
#include "online/stream.h"

namespace schuss {

/// The start of a stream.
///
/// Kinds, scales and the rate need many rows, and no row may wait for them. So the first rows are kept, and at fixed
/// counts (1, 2, 4, 8, 16, 64, ... 4,096) and at any row that contradicts the kinds, a new model is fitted to all so
/// far, learns them again and becomes the stream's.
class Stream::FirstFits {
 public:
  FirstFits(Stream& stream, std::vector<std::string> classes, bool takes_weights)
      : stream_(stream), classes_(std::move(classes)), kept_(stream.options_, takes_weights) {}

  const FirstRows& kept() const { return kept_; }

  /// As Stream::learn(). Returns true once the last fit is made, after which the stream goes on alone.
  bool learn(Arrival arrival, Call& call);
  /// The model of all rows so far, as if no more came. Null if none of them could be read.
  std::shared_ptr<StreamModel> settle(std::vector<std::string>* notes) const;
  /// Has the stream's predictions allow for what the fitted rows could not tell.
  void grant_leeway() const;

  void serialize(auto& archive) { archive(classes_, fitted_rows_, leeway_, kept_); }

 private:
  /// A model of some first rows that has yet to learn them. Null if none of them could be read.
  struct Fit {
    std::shared_ptr<StreamModel> model;
    Block block;
  };

  void keep(Arrival arrival, Call& call);
  void drop_bad_rows(Intake& intake, const LabelGate& gate);
  bool has_surprise() const;
  size_t learn_before_last_fit(const Call& call, ThreadPool& pool);
  void learn_kept(size_t end, const Call& call);
  void fit_for_now(size_t unscored, ThreadPool& pool);
  Fit fit(const Head& head, ThreadPool& pool) const;
  void take_fit(const Fit& fitted, size_t unscored, Leeway leeway);

  Stream& stream_;
  const Options& options_ = stream_.options_;
  uint64_t& learned_ = stream_.rows_;
  const std::shared_ptr<StreamModel>& model_ = stream_.model_;

  std::vector<std::string> classes_;  // that were named beforehand
  uint64_t fitted_rows_ = 0;
  Leeway leeway_;
  FirstRows kept_;

  std::optional<Kinds> last_kinds_;  // of the whole start, from its check until its fit
  std::optional<CellParser> parser_;
  Block block_;
};

}  // namespace schuss
