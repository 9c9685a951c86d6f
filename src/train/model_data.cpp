#include "train/model_data.h"

#include <algorithm>

#include "base/archive.h"

namespace schuss {

float Spreads::of_slot(size_t slot) const {
  const auto found = std::ranges::lower_bound(slots, slot);
  return found != slots.end() && *found == slot ? of_slots[static_cast<size_t>(found - slots.begin())] : otherwise;
}

ModelDescription ModelData::describe() const {
  ModelDescription description{.kind = weights.shape.kind,
                               .format = schema.format,
                               .loss = target.loss,
                               .label = schema.label().name,
                               .classes = target.classes.names(),
                               .has_names = schema.has_header,
                               .settings = settings,
                               .rows = rows};
  uint32_t number = 0;
  uint32_t category = 0;
  for (uint32_t field = 0; field < schema.columns.size(); ++field) {
    const Column& column = schema.columns[field];
    ColumnReport& report =
        description.columns.emplace_back(ColumnReport{column.name, std::string(name_of(column.role))});
    if (column.role == Role::kNumber) {
      if (std::isfinite(scales.low[number])) report.low = scales.low[number] + column.origin;
      if (std::isfinite(scales.high[number])) report.high = scales.high[number] + column.origin;
      ++number;
    } else if (column.role == Role::kCategory && !std::ranges::binary_search(scales.categories, category++)) {
      report.kind = name_of(Role::kIgnored);
    } else if (column.role == Role::kCategory || column.role == Role::kText) {
      report.levels = vocabulary->names_in(field);
      report.hashed = vocabulary->is_closed(field);
    }
  }
  return description;
}

void ModelData::check_features() const {
  schema.check();
  vocabulary->check(schema);
  scales.check(schema.layout());
  scales.crosses.check(schema.layout(), vocabulary->slots());
  target.check();
  expect_well_formed(target.has_classes() == schema.label_is_class);
  expect_well_formed(spreads.slots.size() == spreads.of_slots.size());
  const Shape& shape = weights.shape;
  expect_well_formed(shape.columns == scales.dense_columns(schema.layout()) &&
                     shape.score_width() == target.loss_function().width());
  expect_well_formed(shape.is_linear() || shape.outputs == target.loss_function().outputs);
  expect_well_formed(spreads.dense.empty() || spreads.dense.size() == shape.columns);
}

void ModelData::check() const {
  check_features();
  const size_t classes = target.classes.size();
  expect_well_formed(classes != 1 && target.baseline.size() == std::max<size_t>(1, classes));
  expect_well_formed(weights.shape.slots >= vocabulary->slots() && weights.is_finite() && !spreads.dense.empty());
}

}  // namespace schuss
