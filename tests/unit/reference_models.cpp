#include "reference_models.h"

namespace schuss::test {
namespace {

/// Over all pairs, without the shortcut.
double factor_score(const Shape& shape, const Doubles& weights, const std::vector<Feature>& features, size_t output) {
  const size_t half = round_up(shape.rank + 1, 8);
  const size_t block = output * 2 * half;
  double score = 0;
  for (size_t i = 0; i < features.size(); ++i) {
    const double* first = &weights[features[i].index + block];
    score += first[0] * features[i].value;
    for (size_t j = 0; j < features.size(); ++j) {
      const double* second = &weights[features[j].index + block];
      for (size_t f = 1; f <= shape.rank && i != j; ++f)
        score += first[f] * second[half + f] * features[i].value * features[j].value;
    }
  }
  return score;
}

size_t units_of(const Shape& shape, size_t layer) {
  return layer < shape.hidden.size() ? shape.hidden[layer] : shape.outputs;
}

Doubles network_scores(const Shape& shape, const Doubles& weights, const std::vector<Feature>& features) {
  Doubles units(shape.hidden[0]);
  for (const auto [index, value] : features) {
    for (size_t k = 0; k < units.size(); ++k) units[k] += value * weights[index + k];
  }
  for (size_t l = 1; l < shape.layers(); ++l) {
    const Layer layer = shape.layer(l);
    Doubles next(&weights[layer.bias()], &weights[layer.bias()] + units_of(shape, l));
    for (size_t j = 0; j < units.size(); ++j) {
      for (size_t k = 0; k < next.size(); ++k)
        next[k] += std::max(units[j], 0.0) * weights[layer.offset + j * layer.width + k];
    }
    units = next;
  }
  return units;
}

}  // namespace

std::vector<size_t> weights_in_use(const Shape& shape) {
  std::vector<size_t> positions;
  const auto add = [&](size_t first, size_t count) {
    for (size_t k = 0; k < count; ++k) positions.push_back(first + k);
  };
  for (size_t feature = 0; feature < shape.columns + shape.slots; ++feature) {
    const size_t first =
        feature < shape.columns ? feature * shape.width : shape.dense_size() + (feature - shape.columns) * shape.width;
    if (shape.is_linear()) add(first, std::min<size_t>(shape.width, 3));  // the tests' softmax has three classes
    if (shape.kind == ModelKind::kMlp) add(first, shape.hidden[0]);
    for (size_t k = 0; k < shape.outputs && shape.kind == ModelKind::kFm; ++k) {
      const size_t factors = feature + 1 == shape.columns ? 0 : shape.rank;
      add(first + k * shape.factor_block(), 1 + factors);
      add(first + k * shape.factor_block() + shape.factor_block() / 2 + 1, factors);
    }
  }
  for (size_t l = 1; l < shape.layers(); ++l) {
    const Layer layer = shape.layer(l);
    for (size_t j = 0; j < shape.hidden[l - 1]; ++j) add(layer.offset + j * layer.width, units_of(shape, l));
    add(layer.bias(), units_of(shape, l));
  }
  return positions;
}

Doubles model_scores(const Shape& shape, const Doubles& weights, const kernels::Rows& rows, size_t row) {
  if (shape.is_linear()) return reference_scores(rows, row, shape, weights);
  const std::vector<Feature> features = features_of(rows, row, shape);
  Doubles scores = shape.kind == ModelKind::kMlp ? network_scores(shape, weights, features) : Doubles();
  while (scores.size() < shape.outputs) scores.push_back(factor_score(shape, weights, features, scores.size()));
  if (shape.outputs == 1 && rows.offsets != nullptr) scores[0] += rows.offsets[row];
  return scores;
}

double model_loss(const kernels::LossFunction& loss, const Shape& shape, const Doubles& weights,
                  const kernels::Rows& rows) {
  double total = 0;
  for (size_t r = 0; r < rows.count; ++r)
    total += rows.weight(r) * reference_loss(loss, model_scores(shape, weights, rows, r), rows.labels[r]);
  return total;
}

}  // namespace schuss::test
