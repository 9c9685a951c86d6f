#include "study/race_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace schuss {
namespace {

const Contestant* pacemaker(const std::vector<Contestant>& contestants) {
  const auto rank = [](const Contestant& contestant) {
    return std::pair(contestant.method != Method::kMinibatch, contestant.loss_after_one_pass);
  };
  const Contestant* best = nullptr;
  for (const Contestant& contestant : contestants) {
    if (!contestant.diverged && (best == nullptr || rank(contestant) < rank(*best))) best = &contestant;
  }
  return best;
}

double seconds_to_mark(const Contestant& contestant) {
  return contestant.at_mark && !contestant.diverged ? contestant.at_mark->seconds : INFINITY;
}

std::string batch_finding(const std::vector<Contestant>& contestants) {
  std::optional<double> fewest;
  const RacePoint* nearest = nullptr;
  bool has_batch = false;
  for (const Contestant& contestant : contestants) {
    if (contestant.method != Method::kBatch) continue;
    has_batch = true;
    if (contestant.at_mark) fewest = std::min(fewest.value_or(INFINITY), contestant.at_mark->passes);
    if (!contestant.diverged && (nearest == nullptr || contestant.points.back().loss < nearest->loss))
      nearest = &contestant.points.back();
  }
  if (fewest) return fmt::format(" Batch descent needs {} for that.", counted(static_cast<uint64_t>(*fewest), "pass"));
  if (nearest == nullptr) return has_batch ? " Batch descent diverges." : "";
  return fmt::format(" Batch descent is still at {:.5g} after {}.", nearest->loss,
                     counted(static_cast<uint64_t>(nearest->passes), "pass"));
}

std::string flags_of(const Contestant& contestant, const Options& options) {
  std::string flags = fmt::format("--method {}", name_of(contestant.method));
  if (contestant.method == Method::kMinibatch) flags += fmt::format(" --batch-size {}", contestant.batch_size);
  if (options.update) flags += fmt::format(" --update {}", name_of(*options.update));
  flags += fmt::format(" --rate {:g}", contestant.rate);
  return options.decay ? flags + fmt::format(" --decay {:g}", *options.decay) : flags;
}

}  // namespace

std::string name_of(const Contestant& contestant) {
  const std::string method = contestant.method == Method::kSgd ? "stochastic"
                             : contestant.method == Method::kBatch
                                 ? "batch"
                                 : fmt::format("mini-batch {}", contestant.batch_size);
  return fmt::format("{}, rate {:g}", method, contestant.rate);
}

std::optional<double> mark_of(const std::vector<Contestant>& contestants) {
  const Contestant* best = pacemaker(contestants);
  return best != nullptr ? std::optional(best->loss_after_one_pass) : std::nullopt;
}

bool reaches(double loss, double mark, double baseline) {
  constexpr double kMargin = 1e-3;
  return loss <= mark + kMargin * std::max(std::abs(mark), kMargin * std::abs(baseline));
}

void add_verdict(const Options& options, Comparison& comparison) {
  std::vector<Contestant>& contestants = comparison.contestants;
  const Contestant* leader = pacemaker(contestants);
  if (leader == nullptr) {
    comparison.mark = comparison.input.trace.baseline;
    comparison.finding = "Every descent diverged.";
    comparison.advice = "List lower --rates.";
    return;
  }
  comparison.mark = leader->loss_after_one_pass;
  for (Contestant& contestant : contestants) {
    const auto first = std::ranges::find_if(contestant.points, [&](const RacePoint& point) {
      return reaches(point.loss, comparison.mark, comparison.input.trace.baseline);
    });
    if (first != contestant.points.end()) contestant.at_mark = *first;
  }
  comparison.finding = fmt::format("One pass of {}, reaches a validation loss of {:.5g}.{}", leader->name,
                                   comparison.mark, leader->method == Method::kBatch ? "" : batch_finding(contestants));
  const Contestant& fastest = *std::ranges::min_element(contestants, {}, seconds_to_mark);
  comparison.advice = fmt::format("The quickest to get there, in {:.2g} s, is {}.", seconds_to_mark(fastest),
                                  flags_of(fastest, options));
}

}  // namespace schuss
