#include "features/target.h"

namespace schuss {

std::vector<float> Target::baseline_scores() const {
  std::vector<float> scores(loss_function().width());
  if (loss == Loss::kSoftmax) {
    for (size_t k = 0; k < baseline.size(); ++k) scores[k] = static_cast<float>(std::log(baseline[k]));
  } else if (loss == Loss::kHinge) {
    scores[0] = baseline[1] > baseline[0] ? 1 : -1;
  } else {
    scores[0] = static_cast<float>(has_classes() ? std::log(baseline[1] / baseline[0]) : baseline[0]);
  }
  return scores;
}

}  // namespace schuss
