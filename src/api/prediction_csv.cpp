#include "api/prediction_csv.h"

#include <algorithm>

#include "base/shortest.h"
#include "base/text.h"
#include "features/answers.h"

namespace schuss {

PredictionCsv::PredictionCsv(const ModelData& model, bool with_tags)
    : target_(model.target), origin_(model.schema.label().origin), with_tags_(with_tags), header_("prediction") {
  size_t longest_class = kLongestNumber;
  for (const std::string& name : target_.classes.names()) {
    classes_.push_back(csv_cell(name));
    header_ += "," + csv_cell("p_" + name);
    longest_class = std::max(longest_class, classes_.back().size());
  }
  header_ += with_tags ? ",tag\n" : "\n";
  // A line with nothing on it would be no row to most readers.
  const size_t commas = classes_.size() + (with_tags ? 1 : 0);
  skipped_ = commas > 0 ? std::string(commas, ',') + "\n" : "\"\"\n";
  longest_line_ = longest_class + classes_.size() * kLongestNumber + 4;
}

void PredictionCsv::format(const Block& block, const float* scores, Buffer<char>& text) const {
  size_t room = (block.records.size() + block.bad_rows.size()) * longest_line_;
  for (size_t r = 0; r < block.tags.size() && with_tags_; ++r) room += 2 * block.tags[r].size() + 4;
  char* out = scratch(text, room);
  const size_t width = target_.loss_function().width();
  std::vector<float> terms(classes_.size());
  auto bad = block.bad_rows.begin();
  for (size_t r = 0;; ++r, scores += width) {
    for (; bad != block.bad_rows.end() && bad->rows_before == r; ++bad) out = std::ranges::copy(skipped_, out).out;
    if (r == block.records.size()) break;
    out = target_.has_classes() ? write_classes(scores, terms, out) : write_amount(*scores, out);
    if (with_tags_) *out++ = ',';
    if (with_tags_ && r < block.tags.size()) out = std::ranges::copy(csv_cell(block.tags[r]), out).out;
    *out++ = '\n';
  }
  text.resize(static_cast<size_t>(out - text.data()));
}

char* PredictionCsv::write_amount(float score, char* out) const {
  const double amount = amount_of(target_, origin_, score);
  // Far from zero, a float has too few digits for the differences that matter.
  const bool needs_digits = std::abs(origin_ + target_.centre) > 64 * target_.scale || !(std::abs(amount) < 1e38);
  return needs_digits ? write_shortest(amount, out) : write_shortest(static_cast<float>(amount), out);
}

char* PredictionCsv::write_classes(const float* scores, std::vector<float>& terms, char* out) const {
  const size_t best = probabilities_of(target_, scores, std::span(terms));
  out = std::ranges::copy(classes_[best], out).out;
  for (const float term : terms) {
    *out++ = ',';
    out = write_shortest(term, out);
  }
  return out;
}

}  // namespace schuss
