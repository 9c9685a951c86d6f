#include "features/target.h"

#include "base/archive.h"
#include "base/input_limits.h"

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

void Target::check() const {
  expect_well_formed(loss <= Loss::kPoisson && has_classes() == (classes.size() > 0));
  expect_well_formed(classes.size() <= (loss == Loss::kSoftmax ? kMostClasses : 2));
  expect_well_formed(scale > 0 && loss_parameter >= 0 && std::isfinite(scale) && std::isfinite(loss_parameter));
  expect_well_formed(std::isfinite(centre) && std::isfinite(sharpness) && !baseline.empty());
  for (size_t k = 0; k < classes.size(); ++k) expect_well_formed(classes.find(classes.names()[k]) == k);
}

void LabelCoding::check(const Target& target) const {
  expect_well_formed(!class_of_code.empty() &&
                     (weight_of_code.empty() || weight_of_code.size() == class_of_code.size()));
  expect_well_formed(target.has_classes() || weight_of_code.empty());
  for (const float k : std::span(class_of_code).subspan(1))
    expect_well_formed(k >= 0 && k < static_cast<float>(target.classes.size()));
}

}  // namespace schuss
