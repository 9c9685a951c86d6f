#include "api/inspection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "api/feature_views.h"
#include "kernels/vectors.h"
#include "train/feature_names.h"

namespace schuss {
namespace {

class Inspector {
 public:
  explicit Inspector(const ModelData& model)
      : model_(model),
        shape_(model.weights.shape),
        outputs_(shape_.kind == ModelKind::kMlp ? 0 : model.target.loss_function().outputs),
        unit_(model.target.loss == Loss::kPoisson ? 1 : model.target.scale) {
    result_.model = model.describe();
    result_.words_are_weighted = model.scales.text_length > 0;
    add_dense();
    add_named();
    if (shape_.kind == ModelKind::kMlp) add_layers();
    add_crossed();

    if (model.vocabulary->hashes()) add_hashed();
    count_collisions();
    shape_.is_linear() ? show_curves() : add_ramps();  // in the others, a curve depends on the row
    std::ranges::stable_sort(result_.weights, std::greater(), &NamedWeight::effect);
  }

  Inspection take() { return std::move(result_); }

 private:
  NamedWeight& add(std::string name, const float* weights, double factor, double spread) {
    NamedWeight& weight = result_.weights.emplace_back(NamedWeight{std::move(name)});
    const size_t each = shape_.kind == ModelKind::kFm ? shape_.factor_block() : 1;
    for (const float* block = weights; block < weights + outputs_ * each; block += each) {
      weight.values.push_back(*block * factor * unit_ + 0.0);
      weight.effect = std::max(weight.effect, std::abs(*block) * spread * unit_);
      for (const float* half : {block, block + each / 2}) {
        for (size_t f = 1; f <= shape_.rank; ++f) weight.factors.push_back(half[f] * factor * std::sqrt(unit_));
      }
    }
    for (size_t k = 0; !shape_.hidden.empty() && k < shape_.hidden.front(); ++k)
      weight.factors.push_back(weights[k] * factor);
    if (!shape_.is_linear())
      weight.effect = std::sqrt(kernels::dot({weights, shape_.width}, {weights, shape_.width})) * spread;
    return weight;
  }

  double label_shift() const {
    const Target& target = model_.target;
    if (target.has_classes()) return 0;
    return target.loss == Loss::kPoisson ? std::log(double{target.scale})
                                         : model_.schema.label().origin + target.centre;
  }

  void add_layers() {
    for (size_t l = 0; l < shape_.layers(); ++l) {
      const Layer layer = shape_.layer(l);
      const bool is_last = l == shape_.hidden.size();
      const auto row_at = [&](size_t position, double shift) {
        std::vector<double> row(is_last ? shape_.outputs : shape_.hidden[l]);
        for (size_t k = 0; k < row.size(); ++k)
          row[k] = model_.weights.values[position + k] * (is_last ? unit_ : 1) + shift;
        return row;
      };
      NetworkLayer& shown =
          result_.layers.emplace_back(NetworkLayer{.biases = row_at(layer.bias(), is_last ? label_shift() : 0)});
      for (size_t j = 0; l > 0 && j < shape_.hidden[l - 1]; ++j)
        shown.weights.push_back(row_at(layer.offset + j * layer.width, 0));
    }
  }

  /// w (x - origin - centre) factor = (w factor) x - (w factor) (origin + centre)
  void add_dense() {
    const float* dense = model_.weights.values.data();

    for (size_t k = 0; k < outputs_; ++k)
      result_.intercept.push_back(dense[shape_.intercept(k)] * unit_ + label_shift());

    const std::vector<uint32_t> numbers = model_.schema.number_fields();
    const auto centre = [&](size_t j) {  // a curve has its own
      const bool is_curved =
          shape_.is_linear() && std::ranges::binary_search(model_.scales.knots.curves(), j, {}, &Knots::Curve::number);
      return is_curved ? 0 : model_.schema.columns[numbers[j]].origin + model_.scales.centre[j];
    };
    std::vector<std::string> names = dense_names(model_);
    for (size_t j = 0; j < names.size(); ++j) {
      const bool is_number = j < numbers.size();
      NamedWeight& weight = add(std::move(names[j]), dense + j * shape_.width, is_number ? model_.scales.factor[j] : 1,
                                model_.spreads.dense[j]);
      if (is_number) weight.centre = centre(j);
      for (size_t k = 0; k < outputs_; ++k) {
        if (is_number) {
          result_.intercept[k] -= weight.values[k] * centre(j);
        } else {  // so that it holds with 0 in place of the missing number
          const size_t number = model_.scales.indicators[j - numbers.size()];
          weight.values[k] += result_.weights[number].values[k] * centre(number);
        }
      }
    }
  }

  /// The weights must still begin with those of add_dense().
  void show_curves() {
    result_.curves = curves_of(model_, unit_);
    std::vector<NamedWeight> straight;
    for (size_t j = 0; j < result_.weights.size(); ++j) {
      if (!std::ranges::binary_search(model_.scales.knots.curves(), j, {}, &Knots::Curve::number))
        straight.push_back(std::move(result_.weights[j]));
    }
    result_.weights = std::move(straight);
  }

  /// Likewise. Each piece of a curve is a number of its own, which runs from 0 to 1 and is missing with its column.
  void add_ramps() {
    const Scales& scales = model_.scales;
    const std::vector<uint32_t> fields = model_.schema.number_fields();
    const size_t first_column = shape_.columns - 1 - scales.knots.columns();
    size_t ramp = 0;
    for (const Knots::Curve& curve : scales.knots.curves()) {
      const double origin = model_.schema.columns[fields[curve.number]].origin;
      const auto flag = std::ranges::find(scales.indicators, curve.number);
      for (size_t i = 0; i + 1 < curve.points.size(); ++i, ++ramp) {
        const size_t column = first_column + ramp;
        NamedWeight& weight = add(fmt::format("{}@{}..{}", result_.weights[curve.number].name,
                                              spelled(curve.points[i], origin), spelled(curve.points[i + 1], origin)),
                                  &model_.weights.values[column * shape_.width], 1, model_.spreads.dense[column]);
        weight.centre = scales.knots.mean(ramp);
        for (size_t k = 0; k < outputs_; ++k) {
          result_.intercept[k] -= weight.values[k] * weight.centre;
          if (flag == scales.indicators.end()) continue;
          result_.weights[fields.size() + static_cast<size_t>(flag - scales.indicators.begin())].values[k] +=
              weight.values[k] * weight.centre;
        }
      }
    }
  }

  static std::string spelled(float point, double origin) {
    return origin == 0 ? fmt::format("{}", point) : fmt::format("{:.12g}", origin + point);
  }

  bool is_zero(size_t slot) const {
    const float* weights = model_.weights.view().slot(slot);
    return std::all_of(weights, weights + shape_.width, [](float weight) { return weight == 0; });
  }

  NamedWeight& add_slot(std::string name, size_t slot) {
    const double factor = result_.words_are_weighted ? 1 : model_.scales.entry_factor(slot);
    return add(std::move(name), model_.weights.view().slot(slot), factor, model_.spreads.of_slot(slot));
  }

  void add_named() {
    const Vocabulary& vocabulary = *model_.vocabulary;
    const size_t before = result_.weights.size();
    for (size_t slot = 1; slot < vocabulary.direct_slots(); ++slot) {
      if (!is_zero(slot) || std::ranges::binary_search(model_.spreads.slots, slot))
        add_slot(slot_name(model_, slot), slot);
    }
    for (size_t i = 0; i < vocabulary.names().size(); ++i) {
      const size_t slot = vocabulary.first_named() + i;
      if (!is_left_out(vocabulary.names().field(i))) add_slot(slot_name(model_, slot), slot);
    }
    result_.collisions.own_slots = result_.weights.size() - before;
  }

  bool is_left_out(uint32_t field) const { return result_.model.columns[field].kind == name_of(Role::kIgnored); }

  void add_crossed() {
    for (CrossedFeature& feature : crossed_features(model_)) {
      if (is_zero(feature.slot)) continue;
      const float* weights = model_.weights.view().slot(feature.slot);
      add(std::move(feature.name), weights, feature.factor, model_.spreads.of_slot(feature.slot)).hashed =
          feature.hashed;
      result_.collisions.own_slots += feature.hashed ? 0 : 1;
    }
  }

  void add_hashed() {
    const HashedSlots hashed = model_.vocabulary->hashed();
    const TokenList frequent = model_.vocabulary->hashed_names().winners();
    for (size_t i = 0; i < frequent.size(); ++i) {
      if (is_left_out(frequent.field(i))) continue;
      add_slot(token_name(model_.schema, frequent.field(i), frequent.text(i)), hashed.slot(frequent.key(i))).hashed =
          true;
    }
  }

  void count_collisions() {
    // Crosses without a grid all have one table, which is that of the tokens if they have one too.
    const std::vector<Cross>& crosses = model_.scales.crosses.list;
    const auto cross = std::ranges::find(crosses, false, &Cross::is_grid);
    if (cross == crosses.end() && !model_.vocabulary->hashes()) return;
    const HashedSlots hashed =
        cross != crosses.end() ? HashedSlots{cross->first, cross->slots} : model_.vocabulary->hashed();
    // n features leave a share of e^(-n / slots) empty, and that is also each one's chance of being alone.
    Collisions& collisions = result_.collisions;
    collisions.table_slots = hashed.count;
    for (size_t slot = hashed.first; slot < size_t{hashed.first} + hashed.count; ++slot)
      collisions.used_slots += is_zero(slot) ? 0 : 1;
    const auto slots = static_cast<double>(hashed.count);
    collisions.colliding_share = static_cast<double>(collisions.used_slots) / slots;
    collisions.hashed_features = -slots * std::log(std::max(1 - collisions.colliding_share, 0.5 / slots));
  }

  const ModelData& model_;
  const Shape& shape_;
  size_t outputs_;  // that a feature has a weight for
  double unit_;     // of the score
  Inspection result_;
};

}  // namespace

Inspection inspect_model(const ModelData& model) { return Inspector(model).take(); }

}  // namespace schuss
