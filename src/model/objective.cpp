#include "model/objective.h"

#include <algorithm>
#include <bit>

#include "base/pipeline.h"

#include "kernels/vectors.h"

namespace schuss {

double total_weight(const kernels::Rows& rows) {
  return rows.weights != nullptr ? kernels::sum({rows.weights, rows.count}) : static_cast<double>(rows.count);
}

double CpuObjective::evaluate(const Weights& weights, Weights& gradient) {
  // Each group has a gradient of its own to clear and to add, so it must have several times that much work.
  const Shape& shape = weights.shape;
  const size_t worthwhile =
      dataset_.words() / std::max<size_t>(30'000 / shape.width, 48 * shape.columns + 6 * shape.slots);
  const size_t groups = std::bit_floor(std::clamp<size_t>(std::min(worthwhile, dataset_.parts()), 1, 1024));
  groups_.resize(std::min(groups, pipeline_depth(pool_)));
  total_.assign(shape.size(), 0);
  double cost = 0;
  double weight = 0;

  const auto sum_group = [&](Ticket ticket) {
    Sums& sums = groups_[ticket.slot];
    sums.cost = sums.weight = 0;
    sums.gradient.shape = shape;
    sums.gradient.values.assign(shape.size(), 0);
    sums.dense.assign(shape.dense_size(), 0);
    Worker& worker = workers_[ticket.worker];
    for (size_t i = ticket.index * dataset_.parts() / groups; i < (ticket.index + 1) * dataset_.parts() / groups; ++i) {
      add_part(dataset_.part(i, worker.scratch), weights, worker, sums);
    }
    if (sums.rows_in_floats > 0) sums.carry();
  };
  const auto add_group = [&](Ticket ticket) {
    const Sums& sums = groups_[ticket.slot];
    cost += sums.cost;
    weight += sums.weight;
    for (size_t i = 0; i < sums.dense.size(); ++i) total_[i] += sums.dense[i];
    for (size_t i = sums.dense.size(); i < total_.size(); ++i) total_[i] += sums.gradient.values[i];
  };
  Pipeline{.fetch = count_to(groups), .transform = sum_group, .consume = add_group, .depth = groups_.size()}.run(pool_);

  row_weight_ = weight;
  const double factor = weight > 0 ? 1 / weight : 0;
  for (size_t i = 0; i < total_.size(); ++i) gradient.values[i] = static_cast<float>(total_[i] * factor);
  return cost * factor;
}

void CpuObjective::add_part(const kernels::Rows& part, const Weights& weights, Worker& worker, Sums& sums) const {
  const Shape& shape = weights.shape;
  const size_t tile = worker.pass.tile_rows(shape);
  float* scores = scratch(worker.scores, tile * loss_.width());
  for (size_t first = 0; first < part.count; first += tile) {
    const kernels::Rows rows = part.slice(first, std::min(tile, part.count - first));
    worker.pass.forward(shape, weights.view(), rows, scores);
    sums.cost += worker.pass.backward(shape, weights.view(), loss_, rows, scores, sums.gradient.table(),
                                      scratch(worker.costs, tile));
  }
  sums.weight += total_weight(part);
  sums.rows_in_floats += part.count;
  if (sums.rows_in_floats >= 8 * std::clamp<size_t>(shape.width, 16, 128)) sums.carry();
}

void CpuObjective::Sums::carry() {
  for (size_t i = 0; i < dense.size(); ++i) dense[i] += std::exchange(gradient.values[i], 0.0F);
  rows_in_floats = 0;
}

}  // namespace schuss
