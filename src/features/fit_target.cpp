#include "features/fit_target.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "features/featuriser.h"
#include "features/fences.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

constexpr double kWildLabelGap = 1000;

std::string list_of(const Classes& classes) { return printable(join(classes.names(), ", ", 8)); }

Classes classes_by_frequency(const TokenList& spellings, const std::vector<double>& code_weights) {
  std::vector<size_t> order(spellings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return code_weights[a + 1] > code_weights[b + 1]; });
  std::vector<std::string> names;
  for (const size_t i : order) names.emplace_back(spellings.text(i));
  return Classes(names);
}

void fit_label_scale(const Schema& schema, const Survey& survey, const Options& options, Target& target,
                     LabelCoding& coding) {
  const Layout layout = schema.layout();
  const double origin = schema.label().origin;
  Moments moments = survey.columns.label();
  check_counts(schema, survey, target.loss);
  target.centre = static_cast<float>(-origin);
  if (options.no_scale) return;

  const std::vector<float> sorted = sorted_values(survey.few(), layout.label());
  const Fence fence = wild_fence(sorted, moments, kWildLabelGap);
  if (!fence.is_open()) moments = fenced_moments(layout, survey.sample, layout.label(), fence);
  std::tie(coding.low, coding.high) = std::pair(fence.low, fence.high);
  double scale = moments.deviation;
  if (target.loss == Loss::kPoisson) {
    scale = moments.mean + origin;
  } else if (target.loss == Loss::kSquared) {
    target.centre = static_cast<float>(moments.mean);
  } else {  // the robust losses get a robust scale: between its quartiles, a normal value spans 1.349 deviations
    const double quartiles = double{sorted[sorted.size() * 3 / 4]} - sorted[sorted.size() / 4];
    target.centre = sorted[sorted.size() / 2];
    if (quartiles > 0) scale = quartiles / 1.349;
  }
  target.scale = scale > 1e-36 ? static_cast<float>(scale) : 1;
}

/// The score at which the slopes of the loss sum to zero, by bisection.
double best_constant(const kernels::LossFunction& loss, const Batch& batch) {
  auto [low, high] = std::ranges::minmax(batch.labels);
  Buffer<float> scores(batch.count);
  Buffer<float> slopes(batch.count);
  for (int step = 0; step < 48; ++step) {
    std::ranges::fill(scores, std::midpoint(low, high));
    kernels::slopes(loss, batch.rows(), scores.data(), slopes.data());
    (kernels::sum(slopes) > 0 ? high : low) = scores[0];
  }
  return low;
}

}  // namespace

Target fit_target(const Schema& schema, const Survey& survey, const TokenList& spellings, const Options& options,
                  LabelCoding& coding) {
  Target target;
  if (!schema.label_is_class) {
    target.loss = options.loss.value_or(Loss::kSquared);
    fit_label_scale(schema, survey, options, target, coding);
    if (target.loss == Loss::kQuantile) target.loss_parameter = static_cast<float>(options.quantile.value_or(0.5));
    if (target.loss == Loss::kHuber)
      target.loss_parameter = static_cast<float>(options.huber_delta ? *options.huber_delta / target.scale : 1);
    return target;
  }
  target.classes = classes_by_frequency(spellings, survey.ordered.code_weights());
  target.loss = options.loss.value_or(target.classes.size() > 2 ? Loss::kSoftmax : Loss::kLogistic);
  if (target.classes.size() > 2 && target.loss != Loss::kSoftmax) {
    fail("--loss {} takes two classes, but {} has {}: {}. Pass --loss softmax", name_of(target.loss),
         in_quotes(schema.label().name), target.classes.size(), list_of(target.classes));
  }
  return target;
}

void check_counts(const Schema& schema, const Survey& survey, Loss loss) {
  const double lowest = survey.columns.label().low + schema.label().origin;
  if (loss == Loss::kPoisson && lowest < 0) {
    fail("--loss poisson needs labels of 0 or more, but {} goes down to {:g}", in_quotes(schema.label().name), lowest);
  }
}

std::vector<size_t> sort_classes(const Schema& schema, const Options& options, Target& target) {
  if (target.classes.size() < 2) {
    fail("every row has the same label in {}: {}. Learning needs rows of more than one class",
         in_quotes(schema.label().name), list_of(target.classes));
  }
  if (!options.positive) return target.classes.sort(std::nullopt);
  const std::optional<size_t> positive = target.classes.find(trim(*options.positive));
  if (!positive || target.classes.size() > 2) {
    fail<UsageError>("--positive {} must name one of two classes, but the classes are {}", in_quotes(*options.positive),
                     list_of(target.classes));
  }
  return target.classes.sort(positive);
}

void code_classes(const Target& target, const TokenList& spellings, LabelCoding& coding) {
  for (size_t i = coding.class_of_code.size() - 1; i < spellings.size(); ++i) {
    coding.class_of_code.push_back(static_cast<float>(target.classes.find(spellings.text(i)).value_or(0)));
  }
}

std::vector<double> class_totals(const Target& target, const LabelCoding& coding,
                                 const std::vector<double>& code_weights) {
  std::vector<double> totals(target.classes.size());
  for (size_t code = 1; code < code_weights.size(); ++code)
    totals[static_cast<size_t>(coding.class_of_code[code])] += code_weights[code];
  return totals;
}

void weigh_classes(const Target& target, const Options& options, const std::vector<double>& totals, bool is_final,
                   LabelCoding& coding) {
  if (options.class_weight.empty()) return;
  std::vector<double> weights(target.classes.size(), 1);
  std::set<size_t> named;
  for (const std::string& list : options.class_weight) {
    if (list == "balanced") {
      const double share = std::reduce(totals.begin(), totals.end()) / static_cast<double>(totals.size());
      for (size_t k = 0; k < totals.size(); ++k) weights[k] = totals[k] > 0 ? share / totals[k] : 0;
      continue;
    }
    for (const std::string_view item : split(list, ',')) {
      const size_t equals = item.rfind('=');
      const std::optional<double> weight = to_number(trim(item.substr(equals + 1)));
      if (equals == std::string_view::npos || !weight || *weight < 0 || *weight > 1e12) {
        fail<UsageError>("--class-weight takes 'balanced' or CLASS=WEIGHT,... with weights from 0 to 1e12, not {}",
                         in_quotes(item));
      }
      const std::optional<size_t> found = target.classes.find(trim(item.substr(0, equals)));
      if (found && !named.insert(*found).second)
        fail<UsageError>("--class-weight names {} twice", in_quotes(item.substr(0, equals)));
      if (found) weights[*found] = *weight;
      if (!found && is_final)
        fail<UsageError>("--class-weight: {} is none of the classes {}", in_quotes(item.substr(0, equals)),
                         list_of(target.classes));
    }
  }
  coding.weight_of_code.clear();
  for (const float k : coding.class_of_code)
    coding.weight_of_code.push_back(static_cast<float>(weights[static_cast<size_t>(k)]));
}

void fit_baseline(const Layout& layout, const Survey& survey, const LabelCoding& coding, Target& target) {
  if (target.has_classes()) {
    std::vector<double> weights = survey.ordered.code_weights();
    for (size_t code = 0; code < weights.size() && !coding.weight_of_code.empty(); ++code)
      weights[code] *= coding.weight_of_code[code];
    target.baseline = class_totals(target, coding, weights);
    target.baseline.resize(std::max<size_t>(2, target.baseline.size()));
    const double total = std::reduce(target.baseline.begin(), target.baseline.end());
    for (double& share : target.baseline) share = std::max(share / total, 1e-12);
    return;
  }
  if (target.loss == Loss::kHuber || target.loss == Loss::kQuantile) {
    Batch batch;
    batch.count = survey.few().size();
    Featuriser{layout, Scales(), target, coding}.fill_labels(survey.few(), batch);
    target.baseline = {best_constant(target.loss_function(), batch)};
    return;
  }
  const Fence fence{coding.low, coding.high};
  const Moments moments =
      fence.is_open() ? survey.columns.label() : fenced_moments(layout, survey.sample, layout.label(), fence);
  const double mean = (moments.mean - target.centre) / target.scale;
  target.baseline = {target.loss == Loss::kPoisson ? std::log(std::max(mean, 1e-12)) : mean};
}

}  // namespace schuss
