#include "optim/side_by_side_descent.h"

#include <algorithm>

#include "optim/epochs.h"

namespace schuss {

SideBySideDescent::SideBySideDescent(const DescentSettings& settings, std::span<const LaneSetting> lanes,
                                     const Shape& shape, size_t averaged_slots, float intercept)
    : settings_(settings),
      has_slots_(shape.slots > 1),
      state_(zeros<float>((shape.columns + shape.slots) * kernels::SideBySide::kStateSize)),
      means_(zeros<float>((shape.columns + averaged_slots) * kernels::kLanes)),
      models_{.columns = shape.columns,
              .state = state_.data(),
              .means = means_.data(),
              .averaged = shape.columns + averaged_slots} {
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    models_.rates.at(lane) = static_cast<float>(lanes[lane].rate);
    models_.l2.at(lane) = static_cast<float>(lanes[lane].l2);
    models_.is_penalised = models_.is_penalised || lanes[lane].l2 > 0;
  }
  kernels::start_side_by_side(models_, intercept);
}

void SideBySideDescent::learn(const kernels::Rows& rows) {
  size_t longest = 0;
  for (size_t r = 0; r < rows.count && rows.starts != nullptr; ++r)
    longest = std::max<size_t>(longest, rows.starts[r + 1] - rows.starts[r]);
  scratch(room_, (rows.columns + longest) * kernels::kLanes);
  for (size_t done = 0; done < rows.count;) {
    const uint64_t end = end_of_epoch(epoch_start_, settings_.epoch_rows, has_slots_);
    const kernels::Rows part = rows.slice(done, std::min<uint64_t>(end - models_.steps, rows.count - done));
    kernels::descend_side_by_side(models_, settings_.loss, part, room_.data());
    done += part.count;
    models_.steps += part.count;
    if (models_.steps < end) continue;
    kernels::blend_side_by_side(models_, share_of_epoch(epoch_start_, end));
    epoch_start_ = end;
  }
}

void SideBySideDescent::score(const kernels::Rows& rows, float* scores) const {
  kernels::score_side_by_side(models_, share_of_epoch(epoch_start_, models_.steps), rows, scores);
}

}  // namespace schuss
