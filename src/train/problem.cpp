#include "train/problem.h"

#include <numeric>

#include "base/archive.h"
#include "base/fail.h"
#include "base/text.h"
#include "features/extend_features.h"
#include "features/fit_target.h"
#include "train/validation_file.h"

namespace schuss {

Problem::Problem(Session& session, Input& input, const ModelData* known) : session_(session) {
  RemoteRows* remote = session.remote_rows();
  stored_ = remote != nullptr ? remote->store_rows(session, input, known, reading_)
                              : store_rows(session, input, known, reading_);
  plain_vocabulary_ = reading_.vocabulary;
  prepare(known, input.name());
}

Problem::Problem(Session& session, const Problem& parsed, std::optional<unsigned> bits)
    : session_(session),
      reading_{.schema = parsed.reading_.schema,
               .vocabulary = parsed.plain_vocabulary_,
               .labels = parsed.reading_.labels.copy(),
               .rows = parsed.reading_.rows,
               .left_out = parsed.reading_.left_out},
      stored_(parsed.stored_),
      plain_vocabulary_(parsed.plain_vocabulary_),
      withheld_(parsed.withheld_),
      validation_(parsed.validation_) {
  if (bits && *bits != plain_vocabulary_->bits()) {
    change_bits(*bits, session.seed(), reading_, stored_, withheld_);
    plain_vocabulary_ = reading_.vocabulary;
    if (plain_vocabulary_->hashes()) validation_.reset();
  }
  prepare(nullptr, "the input");
}

void Problem::prepare(const ModelData* known, std::string_view input_name) {
  const Options& options = session_.options();
  if (options.hold_out && !withheld_ && rows() > 0) withheld_ = withhold(options, reading_, stored_);
  survey_ = stored_.surveyor->survey();
  check_has_rows(survey_, reading_.left_out, input_name);
  known != nullptr ? adopt(*known) : fit_new();
  if (known == nullptr) {
    if (!options.cross.empty()) reading_.vocabulary = std::make_shared<Vocabulary>(plain_vocabulary_->copy());
    extend_features(options, reading_.schema, survey_, true, *reading_.vocabulary, scales_, session_.pool());
  }
  shape().check_size();
  if (options.validate && !validation_) {
    validation_ = std::make_shared<RowSample>(
        read_validation_file(session_, reading_.schema, *reading_.vocabulary, target_, reading_.labels));
  }
  if (validation_) validation_records_ = validation_->records();
  code_labels();
}

void Problem::fit_new() {
  const Options& options = session_.options();
  const Schema& schema = reading_.schema;
  target_ = fit_target(schema, survey_, reading_.labels.names(), options, coding_);
  if (target_.has_classes()) sort_classes(schema, options, target_);
  scaling_ = options.no_scale ? Scaling::kNone : Scaling::kStandard;
  scales_ = fit_scales(schema, survey_, scaling_, session_.pool());
  fit_entry_scales(schema, *reading_.vocabulary, survey_, scaling_, scales_);
  if (!options.categorical.empty()) return;  // the user has been through the categories
  const uint64_t parsed_rows = rows() + (withheld_ ? withheld_->count : 0);
  for (const uint32_t column : drop_identifiers(schema, *reading_.vocabulary, parsed_rows, scales_)) {
    session_.note("Left out {}, which names rows rather than describing them. --categorical keeps it.",
                  in_quotes(schema.columns[column].name));
  }
}

void Problem::adopt(const ModelData& known) {
  target_ = known.target;
  scales_ = known.scales;
  earlier_rows_ = known.rows;
  check_counts(reading_.schema, survey_, target_.loss);
  if (session_.options().no_scale || !reading_.schema.layout().has_entries) return;
  // Only features that are new get a new scale.
  Scales fresh;
  fit_entry_scales(reading_.schema, *reading_.vocabulary, survey_,
                   scales_.text_length > 0 ? Scaling::kWords : Scaling::kStandard, fresh);
  scales_.entry_factors.resize(reading_.vocabulary->scaled_slots());
  for (size_t slot = 0; slot < scales_.entry_factors.size(); ++slot) {
    scales_.entry_factors[slot] = (slot < known.weights.shape.slots ? known.scales : fresh).entry_factor(slot);
  }
  scales_.entry_limits = std::move(fresh.entry_limits);
}

void Problem::code_labels() {
  const Options& options = session_.options();
  double total = survey_.columns.total_weight();
  if (target_.has_classes()) {
    const std::vector<double>& code_weights = survey_.ordered.code_weights();
    code_classes(target_, reading_.labels.names(), coding_);
    weigh_classes(target_, options, class_totals(target_, coding_, code_weights), true, coding_);
    if (!coding_.weight_of_code.empty())
      total = std::inner_product(code_weights.begin(), code_weights.end(), coding_.weight_of_code.begin(), 0.0);
  }
  if (!(total > 0)) fail<UsageError>("--class-weight gives every row the weight 0");
  if (options.update != Update::kPlain) coding_.weight_factor = static_cast<float>(static_cast<double>(rows()) / total);
  fit_baseline(reading_.schema.layout(), survey_, coding_, target_);
}

bool Problem::set_scaling(Scaling scaling) {
  if (scaling == std::exchange(scaling_, scaling)) return false;
  Scales scales = fit_scales(reading_.schema, survey_, scaling, session_.pool());
  fit_entry_scales(reading_.schema, *reading_.vocabulary, survey_, scaling, scales);
  scales.categories = scales_.categories;
  scales.knots = std::move(scales_.knots);
  scales.crosses = std::move(scales_.crosses);
  const bool changes = scales.low != scales_.low || scales.high != scales_.high ||
                       scales.text_length != scales_.text_length || scales.entry_limits != scales_.entry_limits;
  scales_ = std::move(scales);
  return changes;
}

Shape Problem::shape() const {
  return shape_for(session_.options(), scales_.dense_columns(reading_.schema.layout()), target_.loss_function().outputs,
                   reading_.vocabulary->slots());
}

uint64_t Problem::fingerprint() const {
  ArchiveWriter archive;
  archive(reading_.schema);
  // Engines add in different orders, and a run may go on under another. So the last digits of sums are left out.
  const auto add = [&](const Moments& moments) {
    const double mean = moments.deviation > 0 ? std::round(1e9 * moments.mean / moments.deviation) + 0.0 : 0;
    archive(static_cast<float>(moments.weight), mean, static_cast<float>(moments.deviation), moments.low + 0.0,
            moments.high + 0.0);
  };
  const Layout layout = reading_.schema.layout();
  for (size_t j = 0; j < layout.numbers; ++j) add(survey_.columns.number(j));
  // The sums over a class label are taken while new classes may still lack their codes.
  if (!reading_.schema.label_is_class) add(survey_.columns.label());
  for (const double weight : survey_.ordered.code_weights()) archive(static_cast<float>(weight));
  uint64_t sample_hash = 0;
  for (const uint32_t* record : survey_.sample)
    sample_hash =
        hash_bytes({reinterpret_cast<const char*>(record), layout.words(record) * sizeof *record}, sample_hash);
  archive(rows(), sample_hash);
  archive(bytes(), reading_.vocabulary->names(), reading_.labels.names());
  return hash_bytes(archive.bytes());
}

ModelData Problem::model_with(Weights weights) const {
  return {.schema = reading_.schema,
          .vocabulary = reading_.vocabulary,
          .scales = scales_,
          .target = target_,
          .weights = std::move(weights),
          .rows = earlier_rows_ + rows()};
}

}  // namespace schuss
