#pragma once

#include <optional>

#include "features/featuriser.h"
#include "features/fit_scales.h"
#include "train/copied_rows.h"
#include "train/stored_rows.h"

namespace schuss {

/// An input that has been parsed once and stored, with all that is needed to turn its rows into features.
class Problem {
 public:
  /// `known`, which may be null, is a model to go on from. Its schema, scales and classes stay.
  Problem(Session& session, Input& input, const ModelData* known);
  /// The same rows under another session's options, as if it had read them. Those that they hold out must be the same,
  /// unless `parsed` has held out none. Many threads may do this at once.
  Problem(Session& session, const Problem& parsed, std::optional<unsigned> bits = {});
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  const Reading& reading() const { return reading_; }
  /// Null unless the rows lie in shards. Only one run at a time can use it.
  Engine* engine() const { return stored_.engine.get(); }
  /// Only where there is no engine.
  const RowStore& store() const { return *stored_.store; }
  const std::vector<uint64_t>& shard_rows() const { return stored_.shard_rows; }
  uint64_t rows() const { return reading_.rows; }
  uint64_t bytes() const { return stored_.bytes; }
  const Survey& survey() const { return survey_; }
  /// The rank that parts the first `rows` of the sample from all other rows.
  uint64_t rank_after(size_t rows) const { return stored_.surveyor->sample().rank_at(rows - 1); }
  /// The rows of --validate. Empty without it.
  Records validation() const { return validation_records_; }
  /// Those, or else some of the rows of --hold-out, which the run must not learn anything from.
  Records judged_rows() const { return validation_ || !withheld_ ? validation() : Records(withheld_->judged); }

  const Target& target() const { return target_; }
  const LabelCoding& coding() const { return coding_; }
  /// Refers to this problem, and follows set_scaling().
  Featuriser featuriser() const { return {reading_.schema.layout(), scales_, target_, coding_}; }
  Scaling scaling() const { return scaling_; }
  /// Returns whether that changes the features.
  bool set_scaling(Scaling scaling);

  Shape shape() const;
  /// Tells different data apart.
  uint64_t fingerprint() const;
  /// Without its settings and spreads.
  ModelData model_with(Weights weights) const;

 private:
  void prepare(const ModelData* known, std::string_view input_name);
  void fit_new();
  void adopt(const ModelData& known);
  void code_labels();

  Session& session_;
  Reading reading_;
  StoredRows stored_;
  Survey survey_;
  std::shared_ptr<Vocabulary> plain_vocabulary_;  // without the slots of crosses
  std::shared_ptr<const WithheldRows> withheld_;
  std::shared_ptr<const RowSample> validation_;
  std::vector<const uint32_t*> validation_records_;
  Scaling scaling_ = Scaling::kNone;
  Scales scales_;
  Target target_;
  LabelCoding coding_;
  uint64_t earlier_rows_ = 0;
};

}  // namespace schuss
