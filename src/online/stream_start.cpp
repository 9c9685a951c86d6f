#include "online/stream_start.h"

#include <algorithm>
#include <numeric>

#include "base/archive.h"
#include "base/fail.h"
#include "base/random.h"
#include "base/text.h"
#include "features/extend_features.h"
#include "features/fit_scales.h"
#include "features/fit_target.h"
#include "online/joined_blocks.h"
#include "train/rate_search.h"
#include "train/settings.h"
#include "train/stepper.h"

namespace schuss {
namespace {

/// In pieces, so that a token is spelled out as new in one of them and simply found in the later ones.
void read_head(const Head& head, StreamStart& start, Block& block) {
  constexpr size_t kRowsInPiece = 128;
  ModelData& model = start.model;
  Reader reader(model.schema, *model.vocabulary, start.labels, Purpose::kLearn, true);
  std::optional<CellParser> parser;
  Block piece;
  for (size_t first = 0; first < head.rows; first += kRowsInPiece) {
    head.first_rows.fill(first, std::min(head.rows, first + kRowsInPiece),
                         {model.schema, *model.vocabulary, start.labels, Purpose::kLearn}, parser, piece);
    reader.complete(piece);
    if (first == 0) block.words.reserve(piece.words.size() * (head.rows / kRowsInPiece + 1) * 9 / 8);
    append_records(piece, block);
  }
  point_to_records(block);
}

Survey survey_of(const Options& options, const StreamStart& start, Records records, bool sizes_entries) {
  const Schema& schema = start.model.schema;
  Survey survey{ColumnStatistics(schema.layout()), OrderedStatistics(schema)};
  survey.columns.add(records);
  survey.ordered.add(records, start.labels.names().size(), sizes_entries ? start.model.vocabulary->scaled_slots() : 0);
  survey.sample.assign(records.begin(), records.end());
  Random(options.seed.value_or(0)).shuffle(std::span(survey.sample));
  survey.sample_is_everything = true;
  return survey;
}

/// A stream may start with one class alone, so its first rows cannot show that another is very rare.
void soften_baseline(size_t rows, Target& target) {
  if (!target.has_classes()) return;
  const double unseen = 1 / static_cast<double>(target.baseline.size());
  for (double& share : target.baseline) {
    const double count = std::isnan(share) ? 0 : share * static_cast<double>(rows);
    share = target.classes.size() < 2 ? 1 : std::max((count + unseen) / static_cast<double>(rows + 1), 1e-3 * unseen);
  }
}

/// A column that has outrun its own names this early has a long tail, and hashing all of it saves every look-up.
/// Returns null if there is no such column, and otherwise gives the block its new slots.
std::shared_ptr<Vocabulary> with_long_tails_hashed(const Schema& schema, const Vocabulary& of_head, Block& block) {
  auto vocabulary = std::make_shared<Vocabulary>(schema, of_head.bits());
  for (const uint32_t field : schema.with_role(Role::kCategory)) {
    if (of_head.names_in(field) > Vocabulary::kOwnNames || of_head.is_closed(field)) vocabulary->close(field);
  }
  if (!vocabulary->hashes()) return nullptr;
  const Layout layout = schema.layout();
  const TokenList& names = of_head.names();
  std::vector<uint32_t> slots(names.size());
  for (size_t i = 0; i < names.size(); ++i) slots[i] = vocabulary->add(names.key(i), names.field(i), names.text(i));
  std::vector<uint32_t> counts(names.size());
  const auto move_slots = [&](std::span<uint32_t> words) {
    for (uint32_t& slot : words) {
      const size_t name = slot - of_head.first_named();
      if (name >= names.size()) continue;
      slot = slots[name];
      constexpr uint32_t kMostVotes = 8;  // frequent levels keep their names, for inspect
      const auto count = ++counts[name];
      if (count >= 2 && count <= kMostVotes && slot >= of_head.hashed().first)
        vocabulary->hashed_names().vote(names.key(name), names.field(name), names.text(name));
    }
  };
  for (const uint32_t start : block.starts) {
    uint32_t* record = &block.words[start];
    move_slots({record + layout.first_category(), layout.categories});
    move_slots({record + layout.fixed_words() + 1, layout.entries(record)});
  }
  return vocabulary;
}

double rate_for(const Options& options, const ModelData& model, const Survey& survey, const LabelCoding& coding,
                ThreadPool& pool) {
  DescentSettings settings =
      descent_settings(options, model.target, *model.vocabulary, {options.l1.value_or(0), options.l2.value_or(0)}, 0);
  if (!options.rate) {
    const Batch batch = Featuriser{model.schema.layout(), model.scales, model.target, coding}.batch_of(survey.sample);
    settings.rule.rate =
        search_rate(settings, model.weights, model.vocabulary->slots(), batch, options.no_scale ? INFINITY : 3, pool);
  }
  check_rate(settings.rule);
  return settings.rule.rate;
}

/// The model's own rate, if the options make the steps that it was chosen for.
std::optional<double> inherited_rate(const Options& options, const DescentSettings& descent, const ModelData& known) {
  const auto then = [&](std::string_view name) { return value_in(known.settings, name).value_or(""); };
  const bool is_same = then("method") == name_of(method_of(options)) && then("update") == name_of(descent.rule.kind) &&
                       to_whole_number(then("batch-size")).value_or(1) == descent.batch_size;
  return is_same ? to_number(then("rate")) : std::nullopt;
}

}  // namespace

StreamStart start_stream(const Options& options, const Head& head, ThreadPool& pool, Block& block) {
  const bool is_interim = head.extent == Head::Extent::kInterim;
  StreamStart start{
      .follows_drift = !options.rate && !options.decay && !options.update && head.extent != Head::Extent::kEverything,
      .is_interim = is_interim};
  ModelData& model = start.model;
  const Schema& schema = model.schema = head.kinds.schema;
  const Layout layout = schema.layout();
  constexpr unsigned kInterimBits = 16;  // crosses touch a table all over, and a large one is slow to set up
  const unsigned bits =
      is_interim && !options.cross.empty() ? std::min(head.kinds.bits, kInterimBits) : head.kinds.bits;
  model.vocabulary = std::make_shared<Vocabulary>(schema, bits);
  for (const std::string& name : head.classes)
    start.labels.add(Parser::label_key({(name + std::string(16, '\0')).data(), name.size()}), 0, name);
  read_head(head, start, block);
  if (block.records.empty()) return start;
  // Sparse values get running scales from nothing, so these serve the search for the rate alone.
  const bool sizes_entries = !options.no_scale && schema.format != Format::kCsv && !head.rate && !options.rate;
  const Survey survey = survey_of(options, start, block.records, sizes_entries);

  LabelCoding coding;
  model.target = fit_target(schema, survey, start.labels.names(), options, coding);
  model.target.classes.sort(std::nullopt);
  model.scales = fit_scales(schema, survey, options.no_scale ? Scaling::kNone : Scaling::kStandard, pool);
  try {
    extend_features(options, schema, survey, false, *model.vocabulary, model.scales, pool);
  } catch (const UsageError&) {
    if (!is_interim) throw;  // later rows may give the columns the kinds that the options need
  }
  if (sizes_entries) fit_entry_scales(schema, *model.vocabulary, survey, Scaling::kTight, model.scales);
  if (options.update != Update::kPlain && survey.columns.total_weight() > 0)
    coding.weight_factor =
        static_cast<float>(static_cast<double>(block.records.size()) / survey.columns.total_weight());
  start.weight_factor = coding.weight_factor;
  code_classes(model.target, start.labels.names(), coding);
  fit_baseline(layout, survey, coding, model.target);
  soften_baseline(block.records.size(), model.target);
  model.weights =
      starting_weights(shape_for(options, model.scales.dense_columns(layout), model.target.loss_function().outputs),
                       model.target, options);
  start.rate = head.rate ? *head.rate : rate_for(options, model, survey, coding, pool);

  if (!options.no_scale) {  // from here on, the running scales decide what is wild
    std::fill_n(model.scales.low.begin(), layout.numbers, -INFINITY);
    std::fill_n(model.scales.high.begin(), layout.numbers, INFINITY);
    const bool is_centred = !model.target.has_classes() && model.target.loss != Loss::kPoisson;
    if (is_centred && survey.columns.label().deviation == 0) RunningScales::unset_label_scale(model.target);
    start.running_scales.emplace(schema, 0, 0, model.scales);
  }
  if (head.extent != Head::Extent::kComplete) return start;
  if (auto hashed = with_long_tails_hashed(schema, *model.vocabulary, block)) model.vocabulary = std::move(hashed);
  return start;
}

StreamStart start_stream(const Options& options, const ModelData& known) {
  const DescentSettings descent = descent_settings(options, known.target, *known.vocabulary, {}, 0);
  const Update update = descent.rule.kind;
  const std::optional<double> rate = options.rate ? options.rate : inherited_rate(options, descent, known);
  if (!rate && update != Update::kAdaptive && update != Update::kFtrl)
    fail<UsageError>("a stream that goes on from a model with --update {} needs --rate too", name_of(update));
  constexpr double kUsualRate = 0.1;
  StreamStart start{.model = known, .rate = rate.value_or(kUsualRate)};
  check_rate({.kind = update, .rate = start.rate, .l2 = options.l2.value_or(0)});
  start.follows_drift = update != Update::kPlain && !options.rate && !options.decay;
  if (options.update == Update::kPlain || !known.schema.layout().has_weight) start.weight_factor = 1;
  ModelData& model = start.model;
  model.vocabulary = std::make_shared<Vocabulary>(known.vocabulary->copy());
  if (!options.no_scale)
    start.running_scales.emplace(model.schema, known.rows, model.vocabulary->scaled_slots(), model.scales);
  return start;
}

}  // namespace schuss
