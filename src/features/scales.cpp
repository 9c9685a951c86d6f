#include "features/scales.h"

#include <algorithm>
#include <cmath>
#include <functional>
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
    for (const float padding : std::span(*part).subspan(layout.numbers)) expect_well_formed(padding == 0);
  }
  for (size_t j = 0; j < layout.numbers; ++j)
    expect_well_formed(low[j] <= high[j] && std::isfinite(centre[j]) && std::isfinite(factor[j]) && factor[j] >= 0);
  for (const float limit : entry_limits) expect_well_formed(limit >= 0);
  for (const float entry : entry_factors) expect_well_formed(std::isfinite(entry) && entry >= 0);
  expect_well_formed(std::isfinite(text_length));
  const auto expect_ascending_below = [](const std::vector<uint32_t>& indices, size_t end) {
    expect_well_formed(std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end());
    expect_well_formed(indices.empty() || indices.back() < end);
  };
  std::vector<uint32_t> curved;
  for (const Knots::Curve& curve : knots.curves()) curved.push_back(curve.number);
  expect_ascending_below(curved, layout.numbers);
  expect_ascending_below(indicators, layout.numbers);
  expect_ascending_below(categories, layout.categories);
}

}  // namespace schuss
