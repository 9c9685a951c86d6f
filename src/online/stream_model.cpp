#include "online/stream_model.h"

#include <bit>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"
#include "features/fit_target.h"
#include "train/outcome.h"
#include "train/settings.h"
#include "train/stepper.h"

namespace schuss {
namespace {

constexpr size_t kSampleRows = 4096;
constexpr size_t kInterimSampleRows = 256;  // for the summary of a run that diverges at once
constexpr size_t kSampleBytes = size_t{2} << 20;

}  // namespace

StreamModel::StreamModel(const Options& options, StreamStart start, uint64_t replayed_rows)
    : options_(options),
      model_(std::move(start.model)),
      rate_(start.rate),
      is_interim_(start.is_interim),
      lacks_weight_factor_(!start.weight_factor),
      labels_(std::move(start.labels)),
      coding_{.weight_factor = start.weight_factor.value_or(1)},
      running_scales_(std::move(start.running_scales)) {
  build();
  descent_->extend(model_.vocabulary->slots(), model_.vocabulary->own_slots());
  if (model_.rows > 0) gain_confidence();
  if (!start.follows_drift) return;
  constexpr uint64_t kLeadIn = 256;
  restart_drift(replayed_rows - std::min(replayed_rows, kLeadIn));
}

void StreamModel::transfer(auto& archive) {
  archive(*descent_, drift_, lacks_weight_factor_, sums_, class_sums_, *sample_, recent_);
}

StreamModel::StreamModel(const Options& options, ArchiveReader& archive) : options_(options) {
  archive(model_, rate_, is_interim_, labels_, coding_, running_scales_);
  model_.check_features();
  build();
  transfer(archive);
  check();
}

void StreamModel::check() const {
  const Target& target = model_.target;
  const Vocabulary& vocabulary = *model_.vocabulary;
  const size_t codes = coding_.class_of_code.size() - 1;
  labels_.check_is_for_labels();
  coding_.check(target);
  expect_well_formed(codes <= labels_.names().size() && (target.has_classes() || labels_.names().size() == 0));
  expect_well_formed(class_sums_.code_weights().size() <= codes + 1 && descent_->shape().slots >= vocabulary.slots());
  if (running_scales_) running_scales_->check(model_.schema, vocabulary.scaled_slots());
  if (drift_) drift_->check_suits(descent_->shape().columns, has_slots(), descent_->settings().loss);
  const RecordCheck check_record{layout_, vocabulary.slots(), codes};
  sample_->check(check_record);
  recent_.check(check_record);
  expect_well_formed(codes > 0 || !target.has_classes() || sample_->size() + recent_.records(layout_).size() == 0);
}

void StreamModel::save(ArchiveWriter& archive) const {
  archive(model_, rate_, is_interim_, labels_, coding_, running_scales_);
  const_cast<StreamModel*>(this)->transfer(archive);  // writing changes nothing
}

void StreamModel::build() {
  layout_ = model_.schema.layout();
  label_origin_ = model_.schema.label().origin;
  DescentSettings settings = descent_settings(options_, model_.target, *model_.vocabulary,
                                              {options_.l1.value_or(0), options_.l2.value_or(0)}, 0);
  settings.rule.rate = rate_;
  settings.averages = settings.averages && !is_interim_;
  settings.threads = 1;  // the others parse
  descent_ = std::make_unique<Descent>(settings, model_.weights);
  model_.weights = Weights(descent_->shape().without_slots());
  sums_ = ColumnStatistics({.has_weight = layout_.has_weight, .has_offset = layout_.has_offset});
  class_sums_ = OrderedStatistics(model_.schema);
  sample_.emplace(layout_, options_.seed.value_or(0), kSampleRows, kSampleBytes);
  predictions_.show_classes(model_.target.classes, options_.positive);
}

/// Makes the steps as small as the model's own rows would have left them: a weight's squared gradients sum to about
/// rows * slope^2 * spread^2. What the model has hardly seen stays quick to learn.
void StreamModel::gain_confidence() {
  const Target& target = model_.target;
  double slope_squared = target.has_classes() ? 0 : 0.25;
  for (size_t k = 0; k < target.classes.size(); ++k)
    slope_squared += target.baseline[k] * (1 - target.baseline[k]) / static_cast<double>(target.classes.size());
  const auto root = static_cast<float>(std::sqrt(static_cast<double>(model_.rows) * slope_squared));
  Weights roots(descent_->shape());
  const kernels::Table<float> table = roots.table();
  std::fill(table.dense, table.sparse, root);
  const Spreads& spreads = model_.spreads;
  for (size_t j = 0; j + 1 < spreads.dense.size(); ++j)
    std::fill_n(table.dense + j * table.width, table.width, root * spreads.dense[j]);
  for (size_t i = 0; i < spreads.slots.size() && spreads.slots[i] < roots.shape.slots; ++i)
    std::fill_n(table.slot(spreads.slots[i]), table.width, root * spreads.of_slots[i]);
  descent_->gain_confidence(roots);
}

bool StreamModel::has_slots() const {
  return layout_.has_entries || !model_.scales.categories.empty() || !model_.scales.crosses.empty();
}

void StreamModel::restart_drift(uint64_t idle_rows) {
  drift_.emplace(descent_->shape().columns, has_slots(), descent_->settings().loss, idle_rows);
}

void StreamModel::learn(Records records, const Audience& audience) {
  descent_->extend(model_.vocabulary->slots(), model_.vocabulary->own_slots());
  const auto show_new_classes = [&] {
    if (classes().size() < model_.target.classes.size())
      predictions_.show_classes(model_.target.classes, options_.positive);
  };
  while (!records.empty()) {
    size_t count = next_stretch(records);
    Audience hearing = audience;
    if (count == 0) {  // its prediction must not give away that its class is new
      if (audience.each != nullptr) predict(records.first(1), *std::exchange(hearing.each, nullptr));
      while (records.front()[layout_.label()] >= coding_.class_of_code.size()) add_next_label(audience.history);
      if (audience.each != nullptr) show_new_classes();
      count = std::min<size_t>(next_stretch(records), 1);
    }
    learn_stretch(records.first(count), hearing);
    records = records.subspan(count);
  }
  show_new_classes();
}

/// How many of the records can be learned under the present coding.
size_t StreamModel::next_stretch(Records records) {
  if (lacks_weight_factor_) {  // it is taken anew after 1, 2, 4, ... rows
    const uint64_t rows = sums_.rows();
    const double mean = rows == 0 ? layout_.weight(records.front()) : sums_.total_weight() / static_cast<double>(rows);
    if (std::popcount(rows) <= 1 && mean > 0) coding_.weight_factor = static_cast<float>(1 / mean);
    lacks_weight_factor_ = rows < kSampleRows;
    records = records.first(std::min<uint64_t>(records.size(), std::bit_ceil(rows + 1) - rows));
  }
  constexpr size_t kMostWords = size_t{1} << 16;  // so that their features stay in the cache
  if (static_cast<size_t>(records.back() - records.front()) > kMostWords)
    records =
        records.first(1 + records.size() * kMostWords / static_cast<size_t>(records.back() - records.front() + 1));
  const size_t codes = coding_.class_of_code.size();
  if (codes > labels_.names().size()) return records.size();
  const auto is_new = [&](const uint32_t* record) { return record[layout_.label()] >= codes; };
  return static_cast<size_t>(std::ranges::find_if(records, is_new) - records.begin());
}

void StreamModel::add_next_label(StreamHistory* history) {
  Target& target = model_.target;
  const size_t before = target.classes.size();
  const std::string_view spelling = labels_.names().text(coding_.class_of_code.size() - 1);
  if (before >= 2 && !target.classes.find(spelling)) descent_->shape().with_outputs(before + 1).check_size();
  const size_t found = target.classes.find_or_add(spelling);
  coding_.class_of_code.push_back(static_cast<float>(found));
  if (found == before) {
    if (found == 2 && target.loss != Loss::kSoftmax) widen_to_softmax(history);
    descent_->set_loss(target.loss_function());
    constexpr float kRarity = 3;  // in log odds below an even share
    if (found >= 2 && options_.update != Update::kPlain)
      descent_->shift_intercept(-std::log(static_cast<float>(found)) - kRarity, found);
    model_.weights = Weights(descent_->shape().without_slots());

    if (drift_ && target.loss == Loss::kSoftmax) restart_drift();
  }
  weigh_classes(target, options_, {}, false, coding_);
}

/// The log odds become the score of softmax's first class, so the two classes change places.
void StreamModel::widen_to_softmax(StreamHistory* history) {
  Target& target = model_.target;
  target.loss = Loss::kSoftmax;
  target.classes.swap(0, 1);
  for (float& k : std::span(coding_.class_of_code).subspan(1)) k = k < 2 ? 1 - k : k;
  if (history == nullptr) return;
  history->watch.renumber_classes({1, 0, 2});
  history->watch.warn(
      fmt::format("Row {} brought a third class, {}, so the loss became softmax. --loss logistic refuses it.",
                  with_commas(rows() + 1), in_quotes(target.classes.names()[2])));
}

void StreamModel::learn_stretch(Records records, const Audience& audience) {
  sums_.add(records);
  class_sums_.add(records, coding_.class_of_code.size() - 1, 0);
  const uint64_t before = sums_.rows() - records.size();
  sample_->add(is_interim_
                   ? records.first(std::min(records.size(), kInterimSampleRows - std::min(kInterimSampleRows, before)))
                   : records);
  Featuriser{layout_, model_.scales, model_.target, coding_, {}, false}.fill(records, batch_);
  float scale = model_.target.scale;
  if (running_scales_) {
    running_scales_->follow(layout_, records, model_.vocabulary->scaled_slots(), batch_, model_.scales, model_.target,
                            changes_);
  }
  model_.scales.crosses.append(layout_, records, batch_);
  const size_t most_rows = std::max<size_t>(64, 2048 / descent_->shape().score_width());
  size_t done = 0;
  const auto learn_up_to = [&](size_t end) {
    while (done < end) {
      const size_t room = audience.history != nullptr ? audience.history->watch.room() : most_rows;
      const size_t count = std::min({end - done, most_rows, room});
      learn_tile(records.subspan(done, count), batch_.rows().slice(done, count), scale, audience);
      done += count;
    }
  };
  for (const Rescaling& change : changes_) {
    learn_up_to(change.row);
    keep_predictions(change);
    if (change.part == Rescaling::Part::kLabel) scale = change.label_scale;
  }
  learn_up_to(records.size());
}

void StreamModel::learn_tile(Records records, const kernels::Rows& rows, float scale, const Audience& audience) {
  const kernels::LossFunction& loss = descent_->settings().loss;
  const double unit = model_.target.cost_unit(scale);
  float* scores = scratch(scores_, rows.count * loss.width());
  float* costs = scratch(costs_, rows.count);
  descent_->learn(rows, scores);
  const bool is_finite = std::isfinite(kernels::costs(loss, rows, scores, costs));
  if (!is_finite) {
    const auto* end = std::find_if(costs, costs + rows.count, [](float cost) { return !(cost < 1e30F); });
    if (audience.history != nullptr)
      audience.history->monitor.add_rows({costs_.data(), end}, rows.weights, unit, audience.seconds);
    fail<Divergence>("the cost overflowed after {}",
                     counted(descent_->rows() - rows.count + static_cast<size_t>(end - costs), "row"));
  }
  if (!is_interim_) recent_.add(layout_, records, costs, unit);
  if (drift_ && drift_->follow(loss, rows, scores)) kernels::costs(loss, rows, scores, costs);
  if (audience.history != nullptr) {
    audience.history->monitor.add_rows({costs, rows.count}, rows.weights, unit, audience.seconds);
    const bool may_rise = audience.history->watch.add({rows, scores, costs, model_.target, scale, label_origin_});
    if (may_rise && drift_) drift_->wake();
  }
  for (size_t r = 0; r < rows.count && audience.each != nullptr; ++r)
    (*audience.each)(predictions_.make(model_.target, scale, label_origin_, scores + r * loss.width()));
}

/// Adjusts the weights to a wider scale.
void StreamModel::keep_predictions(const Rescaling& change) {
  // A slope from the bulk of a column rarely holds for its far tail, and a huge weight would take long to unlearn.
  const float limit = model_.target.has_classes() ? 1 : 4;
  if (change.part == Rescaling::Part::kNumber && !change.is_leap()) {
    descent_->multiply_column(change.index, change.ratio, limit);
    if (drift_) drift_->multiply_column(change.index, change.ratio);
  }
  if (change.part == Rescaling::Part::kEntry && !change.is_leap())
    descent_->multiply_slot(change.index, change.ratio, limit);
  if (change.part != Rescaling::Part::kLabel) return;
  Target& target = model_.target;
  target.loss == Loss::kPoisson ? descent_->shift_intercept(-std::log(change.ratio))
                                : descent_->multiply_all(1 / change.ratio);
  if (options_.huber_delta) target.loss_parameter = static_cast<float>(*options_.huber_delta / change.label_scale);
  descent_->set_loss(target.loss_function());
  if (drift_ && target.loss != Loss::kPoisson) drift_->multiply_all(1 / change.ratio);
}

void StreamModel::predict(Records records, const OnPrediction& each) {
  // This does nothing, unless learn() has been refused the room for new slots.
  descent_->extend(model_.vocabulary->slots(), model_.vocabulary->own_slots());
  constexpr size_t kTileRows = 256;
  for (size_t first = 0; first < records.size(); first += kTileRows)
    predict_tile(records.subspan(first, std::min(kTileRows, records.size() - first)), each);
}

void StreamModel::predict_tile(Records records, const OnPrediction& each) {
  const Target& target = model_.target;
  Featuriser{layout_, model_.scales, target, coding_, {}, false}.fill_features(records, batch_);
  if (running_scales_) running_scales_->preview(layout_, records, model_.scales, target.has_classes(), batch_);
  model_.scales.crosses.append(layout_, records, batch_);
  kernels::Rows rows = batch_.rows();
  rows.weights = nullptr;
  const kernels::LossFunction& loss = descent_->settings().loss;
  float* scores = scratch(scores_, rows.count * loss.width());
  descent_->score(rows, scores);
  if (drift_) drift_->correct(loss, rows, scores);
  for (size_t r = 0; r < rows.count; ++r)
    each(predictions_.make(target, target.scale, label_origin_, scores + r * loss.width()));
}

Batch StreamModel::Snapshot::sample() const {
  return Featuriser{model.schema.layout(), model.scales, model.target, coding}.batch_of(survey.sample);
}

/// The snapshot must have the fixed form of the running scales.
void StreamModel::choose_weights(Snapshot& snapshot) const {
  ModelData& model = snapshot.model;
  if (drift_ && drift_->has_lasting_gain() && descent_->shape().is_linear()) {
    model.weights = descent_->latest();
    drift_->add_lasting_gain(model.weights);
  } else {
    model.weights = descent_->result();
    LabelCoding coding = coding_;
    std::tie(coding.low, coding.high) = std::pair(snapshot.coding.low, snapshot.coding.high);
    const Featuriser featuriser{layout_, model.scales, model.target, coding};
    if (!descent_->settings().averages || !recent_.tell_against(model.weights, featuriser)) return;
    model.weights = descent_->latest();
  }
  snapshot.latest_rows = recent_.records(layout_);
}

StreamModel::Snapshot StreamModel::snapshot(bool takes_latest) const {
  Snapshot result{model_,
                  {.weight_factor = coding_.weight_factor},
                  {sums_, class_sums_, sample_->records(), sample_->has_all_rows()}};
  ModelData& model = result.model;
  model.rows = rows();
  if (running_scales_)
    running_scales_->fix(model.vocabulary->scaled_slots(), model.scales, model.target, result.coding);
  if (takes_latest) {
    model.weights = descent_->latest();
  } else {
    choose_weights(result);
  }
  model.weights.extend(model.vocabulary->slots());

  const std::optional<size_t> positive =
      options_.positive ? model.target.classes.find(trim(*options_.positive)) : std::nullopt;
  if (model.target.classes.size() >= 2) model.weights.reorder_classes(model.target.classes.sort(positive));
  code_classes(model.target, labels_.names(), result.coding);
  weigh_classes(model.target, options_, {}, false, result.coding);
  // A few new rows tell less than a trained model knew.
  const bool has_news = sums_.rows() >= std::min<uint64_t>(model_.rows, kSampleRows) ||
                        model.target.classes.size() > model.target.baseline.size();
  if (has_news && sums_.total_weight() > 0) {
    fit_baseline(layout_, result.survey, result.coding, model.target);
    model.spreads = {};
  }
  model.target.baseline.resize(std::max(model.target.baseline.size(), model.target.classes.size()), 1e-12);
  model.settings = settings();
  return result;
}

std::vector<Setting> StreamModel::settings() const {
  Options used = options_;
  used.loss = model_.target.loss;
  used.stream = true;
  describe_descent(descent_->settings(), used);
  return settings_of(used, options_);
}

ModelDescription StreamModel::describe() const {
  ModelDescription description = model_.describe();
  description.classes = predictions_.classes();
  description.settings = settings();
  description.rows = rows();
  return description;
}

}  // namespace schuss
