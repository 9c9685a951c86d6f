#include "model/predictions.h"

#include <algorithm>

#include "base/pipeline.h"
#include "kernels/vectors.h"
#include "model/scores.h"

namespace schuss {

void Predictions::append(const Predictions& other) {
  scores.insert(scores.end(), other.scores.begin(), other.scores.end());
  labels.insert(labels.end(), other.labels.begin(), other.labels.end());
  weights.insert(weights.end(), other.weights.begin(), other.weights.end());
}

double Predictions::mean_cost(const kernels::LossFunction& loss, float cap) const {
  Buffer<float> costs(labels.size());
  kernels::costs(loss, rows(), scores.data(), costs.data());
  for (float& cost : costs) cost = std::min(cost, cap);  // which keeps a NaN
  const double total = kernels::sum(weights);
  return total > 0 ? kernels::dot(costs, weights) / total : 0;
}

Predictions predict(const Dataset& dataset, const Weights& weights, ThreadPool& pool) {
  std::vector<Dataset::Scratch> scratches(pool.size());
  std::vector<Predictions> parts(dataset.parts() > 1 ? pipeline_depth(pool) : 1);
  Predictions all;
  const auto score_part = [&](Ticket ticket) {
    const kernels::Rows rows = dataset.part(ticket.index, scratches[ticket.worker]);
    Predictions& part = parts[ticket.slot];
    score(weights, rows, scratch(part.scores, rows.count * weights.shape.score_width()));
    part.labels.assign(rows.labels, rows.labels + rows.count);
    part.weights.resize(rows.count);
    for (size_t r = 0; r < rows.count; ++r) part.weights[r] = rows.weight(r);
  };
  Pipeline{.fetch = count_to(dataset.parts()),
           .transform = score_part,
           .consume = [&](Ticket ticket) { all.append(parts[ticket.slot]); },
           .depth = parts.size()}
      .run(pool);
  return all;
}

}  // namespace schuss
