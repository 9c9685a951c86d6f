#include "online/prediction_maker.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "features/answers.h"

namespace schuss {

void PredictionMaker::show_classes(const Classes& classes, const std::optional<std::string>& positive) {
  Classes sorted = classes;
  order_ = sorted.sort(positive ? classes.find(trim(*positive)) : std::nullopt);
  names_ = sorted.names();
  probabilities_.resize(names_.size());
}

void PredictionMaker::show_classes(const Classes& classes) {
  names_ = classes.names();
  order_.resize(names_.size());
  std::iota(order_.begin(), order_.end(), 0);
  probabilities_.resize(names_.size());
}

Prediction PredictionMaker::make(const Target& target, float scale, double origin, const float* scores) {
  if (!target.has_classes()) return {.amount = amount_of(target, origin, *scores, scale)};
  // While there is one class, the rest of the probability is for the class still to come.
  unsorted_.resize(std::max<size_t>(2, order_.size()));
  probabilities_of(target, scores, std::span(unsorted_));
  for (size_t place = 0; place < order_.size(); ++place) probabilities_[place] = unsorted_[order_[place]];
  const auto best = static_cast<size_t>(std::ranges::max_element(probabilities_) - probabilities_.begin());
  return {.classes = names_, .probabilities = probabilities_, .best = best};
}

}  // namespace schuss
