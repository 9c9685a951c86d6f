#include "api/feature_views.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "train/feature_names.h"

namespace schuss {
namespace {

/// What the number adds to one output's score at x, on the learned scale.
double height_at(const ModelData& model, const Knots::Curve& curve, size_t first_ramp, size_t output, float x) {
  const Scales& scales = model.scales;
  const Shape& shape = model.weights.shape;
  const auto weight = [&](size_t column) { return double{model.weights.values[column * shape.width + output]}; };
  const size_t j = curve.number;
  double height = weight(j) * (std::clamp(x, scales.low[j], scales.high[j]) - scales.centre[j]) * scales.factor[j];
  const size_t first_column = shape.columns - 1 - scales.knots.columns();
  for (size_t i = 0; i + 1 < curve.points.size(); ++i) {
    const float ramp = std::clamp((x - curve.points[i]) / (curve.points[i + 1] - curve.points[i]), 0.0F, 1.0F);
    height += weight(first_column + first_ramp + i) * (ramp - scales.knots.mean(first_ramp + i));
  }
  return height;
}

/// The standard deviation of a curve. The mean of a ramp is about the share of the values above its middle.
double curve_effect(const Knots& knots, size_t first_ramp, const std::vector<double>& heights) {
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < heights.size(); ++i) {
    const double share =
        (i == 0 ? 1 : knots.mean(first_ramp + i - 1)) - (i + 1 == heights.size() ? 0 : knots.mean(first_ramp + i));
    sum += share * heights[i];
    squares += share * heights[i] * heights[i];
  }
  return std::sqrt(std::max(0.0, squares - sum * sum));
}

struct NamedTerm {
  std::string name;
  uint32_t token;
  double factor = 1;
};

std::vector<NamedTerm> terms_of_number(const ModelData& model, const CrossSide& side) {
  const std::string name = model.schema.number_names()[side.index];
  const double origin = model.schema.columns[model.schema.number_fields()[side.index]].origin;
  if (side.points.empty()) {
    const double centre = origin + model.scales.centre[side.index];
    return {{centre == 0 ? name : fmt::format("({}{:+.7g})", name, -centre), 0, model.scales.factor[side.index]}};
  }
  std::vector<NamedTerm> terms;
  for (uint32_t i = 0; i < side.points.size(); ++i)
    terms.push_back({fmt::format("{}@{:.7g}", name, origin + side.points[i]), i});
  return terms;
}

std::vector<NamedTerm> terms_of_side(const ModelData& model, const CrossSide& side, size_t most) {
  if (side.kind == CrossSide::Kind::kNumber) return terms_of_number(model, side);
  const bool is_category = side.kind == CrossSide::Kind::kCategory;
  const uint32_t field = is_category ? model.schema.category_fields()[side.index] : 0;
  const std::string start =
      is_category ? model.schema.category_names()[side.index] + "=" : model.schema.namespaces[side.index] + "^";
  std::vector<NamedTerm> terms;
  const auto add_from = [&](const TokenList& tokens, const auto& slot_of) {
    for (size_t i = 0; i < tokens.size() && terms.size() < most; ++i) {
      if (tokens.field(i) != field) continue;
      std::string name = token_name(model.schema, field, tokens.text(i));
      // The features of the namespace without a name have no caret.
      if (!(start == "^" ? name.find('^') == std::string::npos : name.starts_with(start))) continue;
      const uint32_t slot = slot_of(i);
      terms.push_back(
          {std::move(name), slot, is_category || model.scales.text_length > 0 ? 1 : model.scales.entry_factor(slot)});
    }
  };
  const Vocabulary& vocabulary = *model.vocabulary;
  add_from(vocabulary.names(), [&](size_t i) { return static_cast<uint32_t>(vocabulary.first_named() + i); });
  const TokenList frequent = vocabulary.hashed_names().winners();
  add_from(frequent, [&](size_t i) { return vocabulary.hashed().slot(frequent.key(i)); });
  return terms;
}

/// Counts through the choices of one term from each side, the last side fastest. Returns false after the last.
bool next_choice(std::vector<size_t>& choice, const std::vector<std::span<const NamedTerm>>& terms) {
  for (size_t i = choice.size(); i-- > 0; choice[i] = 0) {
    if (++choice[i] < terms[i].size()) return true;
  }
  return false;
}

}  // namespace

std::vector<NumberCurve> curves_of(const ModelData& model, double unit) {
  const std::vector<std::string> names = model.schema.number_names();
  const std::vector<uint32_t> fields = model.schema.number_fields();
  std::vector<NumberCurve> curves;
  size_t first_ramp = 0;
  for (const Knots::Curve& curve : model.scales.knots.curves()) {
    NumberCurve& view = curves.emplace_back(NumberCurve{names[curve.number]});
    // The line under the ramps also bends where the number is held within bounds.
    std::vector<float> points = curve.points;
    for (const float bound : {model.scales.low[curve.number], model.scales.high[curve.number]}) {
      const auto place = std::ranges::lower_bound(points, bound);
      if (place != points.begin() && place != points.end() && *place != bound) points.insert(place, bound);
    }
    for (const float x : points) view.x.push_back(x + model.schema.columns[fields[curve.number]].origin);
    for (size_t output = 0; output < model.target.loss_function().outputs; ++output) {
      const auto heights_at = [&](const std::vector<float>& xs) {
        std::vector<double> heights;
        for (const float x : xs) heights.push_back(unit * height_at(model, curve, first_ramp, output, x));
        return heights;
      };
      view.y.push_back(heights_at(points));
      view.effect = std::max(view.effect, curve_effect(model.scales.knots, first_ramp, heights_at(curve.points)));
    }
    first_ramp += curve.points.size() - 1;
  }
  std::ranges::stable_sort(curves, std::greater(), &NumberCurve::effect);
  return curves;
}

std::vector<CrossedFeature> crossed_features(const ModelData& model) {
  constexpr double kMostNames = 200'000;
  const Crosses& crosses = model.scales.crosses;
  const double for_each = kMostNames / static_cast<double>(std::max<size_t>(4, crosses.list.size()));
  std::vector<std::vector<NamedTerm>> of_sides;
  for (const CrossSide& side : crosses.sides)
    of_sides.push_back(terms_of_side(model, side, static_cast<size_t>(for_each)));

  std::vector<CrossedFeature> features;
  for (const Cross& cross : crosses.list) {
    const auto most = static_cast<size_t>(std::pow(for_each, 1 / static_cast<double>(cross.sides.size())));
    std::vector<std::span<const NamedTerm>> terms;
    for (const uint32_t side : cross.sides) {
      const bool is_whole = cross.is_grid && cross.slots <= for_each;
      terms.emplace_back(of_sides[side].data(), std::min(of_sides[side].size(), is_whole ? SIZE_MAX : most));
    }
    if (std::ranges::any_of(terms, &std::span<const NamedTerm>::empty)) continue;
    std::vector<size_t> choice(terms.size());
    std::vector<uint32_t> tokens(terms.size());
    for (bool more = true; more; more = next_choice(choice, terms)) {
      if (cross.is_square() && choice[0] > choice[1]) continue;
      CrossedFeature& feature = features.emplace_back(CrossedFeature{.factor = 1, .hashed = !cross.is_grid});
      for (size_t i = 0; i < terms.size(); ++i) {
        const NamedTerm& term = terms[i][choice[i]];
        feature.name += i == 0 ? term.name : "*" + term.name;
        feature.factor *= term.factor;
        tokens[i] = term.token;
      }
      feature.slot = crosses.slot(cross, tokens);
    }
  }
  return features;
}

}  // namespace schuss
