#pragma once

// Signs that the levels of a column are spelled in more than one way, which no single row shows.

#include <string>
#include <vector>

#include "kernels/columns.h"
#include "train/model_data.h"

namespace schuss {

/// A warning for each column with levels that differ only in letter case or spacing.
std::vector<std::string> levels_alike(const ModelData& model);

/// Counts, in a sample of the rows, the levels and words that training never saw.
class UnseenLevels {
 public:
  /// The model must outlive it.
  explicit UnseenLevels(const ModelData& model)
      : schema_(model.schema), vocabulary_(*model.vocabulary), categories_(model.scales.categories) {}

  void add(kernels::Records records);
  /// For the columns that have more of them than new rows would bring.
  std::vector<std::string> warnings() const;

 private:
  const Schema& schema_;
  const Vocabulary& vocabulary_;
  const std::vector<uint32_t>& categories_;  // those in use
  std::vector<uint64_t> unseen_;             // for each of them
  uint64_t rows_ = 0;
  uint64_t entries_ = 0;
  uint64_t unseen_entries_ = 0;
};

}  // namespace schuss
