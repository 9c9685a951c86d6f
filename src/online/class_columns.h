#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "schuss/row.h"

namespace schuss {

/// The probability of classes[k], in a prediction that may be older than some of them. It must have a class.
inline float probability_in(const Prediction& prediction, std::span<const std::string> classes, size_t k) {
  const std::span<const std::string> known = prediction.classes;
  if (known.data() == classes.data() || (k < known.size() && known[k] == classes[k]))
    return prediction.probabilities[k];
  if (const auto found = std::ranges::find(known, classes[k]); found != known.end())
    return prediction.probabilities[static_cast<size_t>(found - known.begin())];
  // What a lone class left over was for those to come.
  if (known.size() > 1) return 0;
  return (1 - prediction.probabilities[0]) / static_cast<float>(std::max<size_t>(2, classes.size()) - 1);
}

}  // namespace schuss
