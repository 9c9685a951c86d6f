#include "train/stream_start.h"

#include <algorithm>

#include "base/archive.h"
#include "base/fail.h"
#include "features/extend_features.h"
#include "features/fit_scales.h"
#include "features/fit_target.h"
#include "formats/inference.h"
#include "formats/reader.h"
#include "train/label_gate.h"
#include "train/rate_search.h"
#include "train/stepper.h"
#include "train/surveyor.h"

namespace schuss {
namespace {

/// A number of rows rather than of bytes, so that the spelling of a file does not change the model.
constexpr size_t kFirstRows = 4096;

/// The first rows, parsed with a vocabulary of their own.
struct Head {
  Vocabulary vocabulary;
  Vocabulary labels = Vocabulary::for_labels();
  Surveyor surveyor;
  Survey survey;

  Head(Session& session, const Input& input, const Schema& schema, Vocabulary start, LabelGate gate)
      : vocabulary(std::move(start)), surveyor(schema, session.seed(), {kFirstRows, size_t{64} << 20}, 1) {
    const auto add = [&](const Block& block, Ticket) {
      const Records records =
          Records(block.records).first(std::min<size_t>(block.records.size(), kFirstRows - surveyor.rows()));
      surveyor.prepare(records, 0);
      surveyor.add(records, 0, labels.names().size(), vocabulary.scaled_slots());
    };
    Reader reader(schema, vocabulary, labels, Purpose::kLearn, session.options().skip_bad_rows);
    reader.read_head(input, session.pool(), {.consume = add, .admit_label = std::move(gate)});
    survey = surveyor.survey();
    check_has_rows(survey, reader.left_out(),
                   input.head_is_everything() ? input.name() : "the start of " + input.name());
  }
};

Vocabulary copy_of(const Vocabulary& vocabulary) {
  ArchiveWriter writer;
  writer(vocabulary);
  Vocabulary copy;
  ArchiveReader(writer.bytes())(copy);
  return copy;
}

/// A column that has outrun its own names this early has a long tail, and hashing all of it saves every look-up.
/// Without such a column, the stream goes on with the names that its head has found.
std::shared_ptr<Vocabulary> stream_vocabulary(const Schema& schema, Vocabulary of_head, bool head_is_everything) {
  auto vocabulary = std::make_shared<Vocabulary>(schema, of_head.bits());
  for (const uint32_t field : schema.with_role(Role::kCategory)) {
    const bool outran = of_head.names_in(field) > Vocabulary::kOwnNames || of_head.is_closed(field);
    if (outran && !head_is_everything) vocabulary->close(field);
  }
  if (!vocabulary->hashes()) *vocabulary = std::move(of_head);
  return vocabulary;
}

}  // namespace

StreamStart start_stream(Session& session, const Input& input, const ModelData* known) {
  const Options& options = session.options();
  StreamStart start;
  ModelData& model = start.model;
  LabelCoding coding;
  std::optional<Head> head;
  if (known != nullptr) {
    model = *known;
    head.emplace(session, input, model.schema, copy_of(*model.vocabulary),
                 gate_for_known_classes(model.target.classes));
  } else {
    const SchemaInference inference(input, options, session.pool());
    model.schema = inference.schema();
    session.summary().notes = inference.notes(model.schema);
    head.emplace(session, input, model.schema, Vocabulary(model.schema, inference.bits(model.schema)),
                 gate_for_new_labels(model.schema, options));

    model.target = fit_target(model.schema, head->survey, head->labels.names(), options, coding);
    model.target.classes.sort(std::nullopt);
    model.scales =
        fit_scales(model.schema, head->survey, options.no_scale ? Scaling::kNone : Scaling::kStandard, session.pool());
    if (!options.no_scale && model.schema.format != Format::kCsv)
      fit_entry_scales(model.schema, head->vocabulary, head->survey, Scaling::kStandard, model.scales);
    extend_features(options, model.schema, head->survey, false, head->vocabulary, model.scales, session.pool());
  }

  const Survey& survey = head->survey;
  if (options.update != Update::kPlain)
    coding.weight_factor =
        static_cast<float>(static_cast<double>(survey.columns.rows()) / survey.columns.total_weight());
  start.weight_factor = coding.weight_factor;
  code_classes(model.target, head->labels.names(), coding);
  const Layout layout = model.schema.layout();
  if (known == nullptr) {
    fit_baseline(layout, survey, coding, model.target);
    // A stream may start with one class alone, so its first rows cannot show that another is very rare.
    for (double& share : model.target.baseline) {
      if (model.target.has_classes()) share = model.target.classes.size() < 2 ? 1 : std::max(share, 1e-3);
    }
    model.weights =
        starting_weights(shape_for(options, model.scales.dense_columns(layout), model.target.loss_function().outputs),
                         model.target, options);
  }

  DescentSettings settings =
      descent_settings(options, model.target, head->vocabulary, {options.l1.value_or(0), options.l2.value_or(0)}, 0);
  if (!options.rate) {
    const Batch batch = Featuriser{layout, model.scales, model.target, coding}.batch_of(survey.sample);
    settings.rule.rate = search_rate(settings, model.weights, head->vocabulary.slots(), batch,
                                     options.no_scale ? INFINITY : 3, session.pool());
  }
  check_rate(settings.rule);
  start.rate = settings.rule.rate;
  if (known == nullptr)
    model.vocabulary = stream_vocabulary(model.schema, std::move(head->vocabulary), input.head_is_everything());
  if (known == nullptr && !model.scales.crosses.empty()) model.vocabulary->share_table();

  if (options.no_scale) return start;
  if (known == nullptr) {  // from here on, the running scales decide what is wild
    std::fill_n(model.scales.low.begin(), layout.numbers, -INFINITY);
    std::fill_n(model.scales.high.begin(), layout.numbers, INFINITY);
    const bool is_centred = !model.target.has_classes() && model.target.loss != Loss::kPoisson;
    if (is_centred && survey.columns.label().deviation == 0) RunningScales::unset_label_scale(model.target);
  }
  start.running_scales.emplace(model.schema, known != nullptr ? known->rows : 0,
                               known != nullptr ? model.vocabulary->scaled_slots() : 0, model.scales);
  return start;
}

}  // namespace schuss
