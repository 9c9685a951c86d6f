#pragma once

#include <string>
#include <vector>

#include "formats/block.h"
#include "train/model_data.h"

namespace schuss {

/// Writes scores as the lines of `schuss predict`.
class PredictionCsv {
 public:
  /// Refers to the model.
  PredictionCsv(const ModelData& model, bool with_tags);

  const std::string& header() const { return header_; }
  /// One line for each record, and an empty one for each bad row.
  void format(const Block& block, const float* scores, Buffer<char>& text) const;

 private:
  char* write_amount(float score, char* out) const;
  char* write_classes(const float* scores, std::vector<float>& terms, char* out) const;

  const Target& target_;
  double origin_;  // from the learned label to the user's
  bool with_tags_;
  std::vector<std::string> classes_;  // as cells
  std::string header_;
  std::string skipped_;
  size_t longest_line_;  // without its tag
};

}  // namespace schuss
