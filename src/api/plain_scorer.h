#pragma once

#include <optional>
#include <vector>

#include "formats/arrays/array_chunks.h"
#include "train/model_data.h"

namespace schuss {

/// Scores a linear model of plain numbers straight from arrays in memory. Reading them is then all the work there is,
/// and making records and features first would take twice as long. The scores are the same to the last bit.
class PlainScorer {
 public:
  /// Some rows of a batch, few enough to be one thread's next task.
  struct Part {
    const ArrayBatch* batch;
    size_t first;
    size_t rows;
  };

  /// One thread's.
  struct Scratch {
    Buffer<float> scores;
    Buffer<float> sums;
    Buffer<double> numbers;
    std::vector<kernels::ForeignColumn> columns;
  };

  /// Refers to the model.
  explicit PlainScorer(const ModelData& model);

  /// Empty unless it can score this data, and that is worth its while.
  std::vector<Part> divide(const Data& data);
  /// Fills the scratch's scores. Returns false for a part with a missing or a bad value.
  bool score(const Part& part, Scratch& scratch) const;

 private:
  bool score_by_columns(const ArrayBatch& batch, size_t first, size_t rows, Scratch& scratch, float* scores) const;

  const Schema& schema_;
  std::vector<uint32_t> fields_;
  std::vector<double> origins_;
  std::optional<kernels::PlainModel> model_;
  std::vector<uint32_t> positions_;  // of the numbers, in the data that was divided last
  bool are_neighbours_ = false;
};

}  // namespace schuss
