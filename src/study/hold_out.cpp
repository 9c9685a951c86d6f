#include "study/hold_out.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "train/stepper.h"

namespace schuss {

HoldOut hold_out(const Problem& problem, size_t one_in) {
  constexpr uint64_t kFewestRows = 20;
  if (problem.rows() < kFewestRows)
    fail("the data has {}, and this command needs at least {}", counted(problem.rows(), "row"), kFewestRows);
  const Records sample = problem.survey().sample;
  if (!problem.validation().empty()) return {problem.validation(), sample, {}, problem.rows()};
  const size_t held = problem.survey().sample_is_everything
                          ? sample.size() / one_in
                          : std::clamp<size_t>(problem.rows() / 20, 1, sample.size() / 2);
  return {sample.first(held), sample.subspan(held), {.first = problem.rank_after(held) + 1}, problem.rows() - held};
}

Buffer<float> row_losses(const Predictions& predictions, const Target& target) {
  constexpr float kLargestLogLoss = 16;
  const float cap = target.loss == Loss::kSoftmax ? kLargestLogLoss : INFINITY;
  Buffer<float> losses(predictions.labels.size());
  kernels::costs(target.loss_function(), predictions.rows(), predictions.scores.data(), losses.data());
  const auto unit = static_cast<float>(target.cost_unit());
  for (float& loss : losses) loss = std::min(loss, cap) * unit;
  return losses;
}

Summary describe_input(Session& session, const Problem& problem, Records validation) {
  Summary summary = std::move(session.summary());
  summary.model = problem.model_with({}).describe();
  summary.rows = problem.rows();
  summary.left_out = problem.reading().left_out;
  for (const std::string& warning : summary.left_out.warnings()) summary.warnings.push_back(warning);
  summary.verdict.rows = validation.size();
  summary.verdict_rows = problem.validation().empty() ? "held-out rows" : "validation rows";

  Batch batch;
  batch.count = validation.size();
  problem.featuriser().fill_labels(validation, batch);
  const std::vector<float> scores = problem.target().baseline_scores();
  Predictions constant;
  for (size_t r = 0; r < validation.size(); ++r) {
    constant.scores.insert(constant.scores.end(), scores.begin(), scores.end());
    constant.labels.push_back(batch.labels[r]);
    constant.weights.push_back(batch.rows().weight(r));
  }
  summary.trace.baseline = constant.mean_cost(problem.target().loss_function()) * problem.target().cost_unit();
  return summary;
}

}  // namespace schuss
