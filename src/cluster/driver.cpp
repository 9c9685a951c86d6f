#include <algorithm>
#include <array>

#include "api/scoring.h"
#include "api/train.h"
#include "base/fail.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "cluster/input_rounds.h"
#include "cluster/messages.h"
#include "cluster/survey_round.h"
#include "cuda/cuda_objective.h"
#include "formats/inference.h"
#include "schuss/cluster.h"

namespace schuss {
namespace {

constexpr std::array<std::string_view, 6> kRoundNames = {"gradient", "descent", "survey", "profile", "read", "score"};

class ClusterEngine : public Engine {
 public:
  ClusterEngine(Cluster& cluster, ThreadPool& pool, std::vector<RoundTally>& tallies)
      : cluster_(cluster), pool_(pool), tallies_(tallies), remembers_(cluster.traits().remembers) {}

  bool remembers() const override { return remembers_; }

  void deal(const DealRequest& request, const Placement& placement) {
    const Stopwatch clock;
    begin_message(request_)(request);
    ArchiveWriter placement_bytes;
    begin_message(placement_bytes)(placement);
    cluster_.deal(request_.bytes(), placement_bytes.bytes(), placement.shards);
    count("deal", clock, request_.bytes().size(), 0);
  }

 private:
  std::unique_ptr<AnySum> run(const Round& round) override {
    const Stopwatch clock;
    begin_message(request_)(round.kind());
    round.save(request_);

    SumTree tree;
    size_t largest_sum = 0;
    const TakeBytes take = [&](std::string_view sum) {
      ArchiveReader archive = open_message(sum);
      RoundKind kind{};
      archive(kind);
      expect_well_formed(kind == round.kind());
      tree.append(archive, round, pool_);
      largest_sum = std::max(largest_sum, sum.size());
    };
    is_over_input(round.kind()) ? cluster_.read(request_.bytes(), round.kind() == RoundKind::kRead, take)
                                : cluster_.map(request_.bytes(), take);
    std::unique_ptr<AnySum> total = tree.total(pool_);
    count(kRoundNames.at(static_cast<size_t>(round.kind())), clock, request_.bytes().size(), largest_sum);
    return total;
  }

  void count(std::string_view step, const Stopwatch& clock, size_t request_bytes, size_t sum_bytes) {
    auto tally = std::ranges::find(tallies_, step, &RoundTally::step);
    if (tally == tallies_.end()) tally = tallies_.insert(tally, {std::string(step)});
    ++tally->rounds;
    tally->seconds += clock.seconds();
    tally->request_bytes += request_bytes;
    tally->sum_bytes += sum_bytes;
  }

  Cluster& cluster_;
  ThreadPool& pool_;
  std::vector<RoundTally>& tallies_;
  bool remembers_;
  ArchiveWriter request_;
};

/// The spellings that one reader of all shares would have let in. Empty if that is all of them.
std::vector<std::string> admitted_if_not_all(const ReadRound& round, const TokenList& spellings) {
  const LabelGate gate = round.label_gate();
  std::vector<std::string> admitted;
  for (size_t i = 0; i < spellings.size(); ++i) {
    if (!gate(spellings.text(i))) admitted.emplace_back(spellings.text(i));
  }
  if (admitted.size() == spellings.size()) admitted.clear();
  return admitted;
}

class ClusterRows : public RemoteRows {
 public:
  explicit ClusterRows(Cluster& cluster) : cluster_(cluster) {}

  uint64_t usual_shards() const override { return cluster_.traits().shards; }

  StoredRows store_rows(Session& session, Input& input, const ModelData* known, Reading& reading) override {
    const Options& options = session.options();
    const auto engine = std::make_shared<ClusterEngine>(cluster_, session.pool(), session.summary().rounds);
    const auto profile = [&](SchemaInference& inference) {
      if (!inference.may_learn_more()) return false;
      inference.replace_profile(engine->sum(ProfileRound{SentOptions::of(options), inference.outline()}).profile);
      return true;
    };
    read_all(session, input, Purpose::kLearn, known, reading,
             {.read = [&](SchemaInference* inference) { read(session, *engine, inference, known, reading); },
              .profile_all_rows = profile,
              .has_more_rows = cluster_.traits().has_more_rows});

    StoredRows stored{.engine = engine};
    for (const LotFacts& lot : lots_) stored.bytes += lot.bytes;
    const uint64_t shards = options.shards.value_or(1);
    engine->deal({reading.schema, Lent(*reading.vocabulary), Lent(reading.labels), lots_, shards},
                 {{reading.schema.layout()}, shards, stored.bytes});
    SurveyRound::Sum survey = engine->sum(SurveyRound{reading.schema, session.seed(), reading.labels.names().size(),
                                                      reading.vocabulary->scaled_slots(), reading.rows, stored.bytes});
    stored.surveyor = std::move(survey.surveyor);
    stored.shard_rows = std::move(survey.shard_rows);
    session.stop_if_requested();
    return stored;
  }

 private:
  void read(Session& session, Engine& engine, SchemaInference* inference, const ModelData* known, Reading& reading) {
    if (session.options().device == Device::kCuda) check_cuda_takes(reading.schema);
    session.begin_stage("reading");
    ReadRound round{SentOptions::of(session.options()), reading.schema, reading.vocabulary->bits()};
    if (inference != nullptr && inference->may_learn_more()) round.outline = inference->outline();
    if (known != nullptr) round.known_classes = known->target.classes;
    ReadRound::Sum sum = engine.sum(round);
    // Each share has let in two classes of its own. Told the first two of all, it finds the rows that have a third.
    round.first_labels = admitted_if_not_all(round, sum.labels.names());
    if (!round.first_labels.empty()) sum = engine.sum(round);
    sum.tally.check();
    check_class_count(reading.schema, sum.labels.names().size());

    if (inference != nullptr) inference->add(sum.spot_checks);
    if (known != nullptr) {
      reading.vocabulary->continue_with(sum.vocabulary);
    } else {
      *reading.vocabulary = std::move(sum.vocabulary);
    }
    reading.labels = std::move(sum.labels);
    reading.rows = sum.tally.rows;
    reading.left_out = sum.tally.left_out;
    lots_ = std::move(sum.lots);
  }

  Cluster& cluster_;
  std::vector<LotFacts> lots_;
};

}  // namespace

Training train(Cluster& cluster, const Data& head, const Options& options, const Observer& observer) {
  ClusterRows rows(cluster);
  return train_on(&rows, head, options, observer);
}

Evaluation evaluate(Cluster& cluster, const Model& model, const Data& head, const Options& options) {
  check_options(options, Command::kEval);
  const Input input(head, options, nullptr, &model.data().schema);
  ThreadPool pool(options.threads.value_or(0));
  std::vector<RoundTally> tallies;
  const ScoreRound::Sum sum =
      ClusterEngine(cluster, pool, tallies).sum(ScoreRound{SentOptions::of(options), Lent(model.data())});
  sum.tally.check();
  return evaluation_of(*sum.scorecard, sum.tally.left_out, input.name());
}

}  // namespace schuss
