#pragma once

#include <memory>

#include "features/featuriser.h"
#include "formats/reader.h"
#include "metrics/scorecard.h"
#include "model/scores.h"
#include "train/model_data.h"

namespace schuss {

/// The features and the scores of some records.
struct Scored {
  Batch batch;
  Buffer<float> scores;

  void score(const Featuriser& featuriser, Records records, const Weights& weights) {
    featuriser.fill_features(records, batch);
    schuss::score(weights, batch.rows(), scratch(scores, batch.count * weights.shape.score_width()));
  }
};

/// The same model with the factors of its sparse values moved into its weights, which saves a look-up for each value.
std::shared_ptr<const ModelData> ready_to_score(const std::shared_ptr<const ModelData>& model);

/// Adds the rows that `read` gives a reader to the scorecard. Returns the warnings of UnseenLevels.
std::vector<std::string> score_rows(const ModelData& model, const Options& options, ThreadPool& pool,
                                    Scorecard& scorecard,
                                    const std::function<void(Reader&, const Reader::Stages&)>& read);
inline RowsLeftOut with_doubts(RowsLeftOut left_out, const std::vector<std::string>& doubts) {
  left_out.doubts.insert(left_out.doubts.end(), doubts.begin(), doubts.end());
  return left_out;
}
/// Throws unless some row counts.
Evaluation evaluation_of(Scorecard& scorecard, const RowsLeftOut& left_out, std::string_view input_name);

}  // namespace schuss
