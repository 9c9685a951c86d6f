#include "cluster/input_rounds.h"

#include "api/scoring.h"
#include "formats/inference.h"
#include "train/label_gate.h"

namespace schuss {

void ProfileRound::map(Site& site, const Emit<Sum>& emit) const {
  const Data& data = site.share->part.data;
  if (data.origins().empty()) return emit({Profile(outline)});
  const Options given = options.options();
  Input input(data, given, site.share->stop, &outline);
  emit({profile_of(input, outline, site.pool)});
}

void ReadRound::Sum::add(Sum& later, ThreadPool& /*pool*/) {
  tally.add(later.tally);
  lots.insert(lots.end(), later.lots.begin(), later.lots.end());
  vocabulary.continue_with(later.vocabulary);
  labels.continue_with(later.labels);
  spot_checks.merge(later.spot_checks);
}

LabelGate ReadRound::label_gate() const {
  if (known_classes) return gate_for_known_classes(*known_classes);
  LabelGate gate = gate_for_new_labels(schema, options.options());
  for (const std::string& spelling : first_labels) gate(spelling);
  return gate;
}

void ReadRound::map(Site& site, const Emit<Sum>& emit) const {
  const Options given = options.options();
  Sum sum{.vocabulary = Vocabulary(schema, bits), .spot_checks = Profile(schema)};
  LotWriter lot(schema.layout(), sum.vocabulary, sum.labels, site.share->take_frame);
  std::vector<std::optional<Profile>> checks(pipeline_depth(site.pool));
  const auto prepare = [&](const Chunk& chunk, const Block& /*block*/, Ticket ticket) {
    if (outline) checks[ticket.slot] = spot_check(*outline, chunk);
  };
  const auto consume = [&](const Block& block, Ticket ticket) {
    if (const std::optional<Profile>& check = checks[ticket.slot]) sum.spot_checks.merge(*check);
    lot.add(block);
  };
  {
    Reader reader(schema, sum.vocabulary, sum.labels, Purpose::kPack, given.skip_bad_rows);
    sum.tally = read_share(*site.share, given, schema, reader, {prepare, consume, label_gate()}, site.pool);
  }
  sum.lots = {lot.finish()};
  emit(std::move(sum));
}

void ScoreRound::Sum::add(Sum& later, ThreadPool& /*pool*/) {
  tally.add(later.tally);
  scorecard->merge(*later.scorecard);
}

void ScoreRound::map(Site& site, const Emit<Sum>& emit) const {
  const Options given = options.options();
  Sum sum{.target = std::make_unique<Target>(model->target)};
  sum.scorecard = std::make_unique<Scorecard>(*sum.target);
  const auto unseen =
      score_rows(*model, given, site.pool, *sum.scorecard, [&](Reader& reader, const Reader::Stages& stages) {
        sum.tally = read_share(*site.share, given, model->schema, reader, stages, site.pool);
      });
  sum.tally.left_out = with_doubts(sum.tally.left_out, unseen);
  emit(std::move(sum));
}

}  // namespace schuss
