#include "features/scales.h"

#include <cmath>
#include <numeric>

#include "base/archive.h"

namespace schuss {

Scales::Scales(const Schema& schema) : categories(schema.layout().categories) {
  std::iota(categories.begin(), categories.end(), 0);
  for (const uint32_t column : schema.number_fields()) {
    low.push_back(-INFINITY);
    high.push_back(INFINITY);
    centre.push_back(static_cast<float>(-schema.columns[column].origin));
    factor.push_back(1);
  }
  for (std::vector<float>* part : {&low, &high, &centre, &factor})
    part->resize(round_up(part->size(), kernels::kLanes));
}

void Scales::check(const Layout& layout) const {
  for (const std::vector<float>* part : {&low, &high, &centre, &factor}) {
    expect_well_formed(part->size() == round_up(layout.numbers, kernels::kLanes));
  }
  for (const uint32_t number : indicators) expect_well_formed(number < layout.numbers);
  for (const Knots::Curve& curve : knots.curves()) expect_well_formed(curve.number < layout.numbers);
  for (const uint32_t category : categories) expect_well_formed(category < layout.categories);
}

}  // namespace schuss
