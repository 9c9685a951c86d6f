#pragma once

#include "cluster/lot.h"
#include "cluster/share.h"
#include "engine/site.h"
#include "features/classes.h"
#include "formats/profile.h"
#include "metrics/scorecard.h"
#include "train/model_data.h"

// The rounds over the shares of an input.

namespace schuss {

/// What every cell looks like.
struct ProfileRound {
  static constexpr RoundKind kKind = RoundKind::kProfile;

  struct Sum {
    Profile profile{{}};

    void add(Sum& later, ThreadPool& /*pool*/) { profile.merge(later.profile); }
    void serialize(auto& archive) { archive(profile); }
  };

  SentOptions options;
  Schema outline;

  void map(Site& site, const Emit<Sum>& emit) const;
  void serialize(auto& archive) { archive(options, outline); }
};

/// Parses each share into a lot. The sum has the vocabulary that one reader of all shares would have.
struct ReadRound {
  static constexpr RoundKind kKind = RoundKind::kRead;

  struct Sum {
    std::vector<LotFacts> lots;
    Vocabulary vocabulary;
    Vocabulary labels = Vocabulary::for_labels();
    Profile spot_checks{{}};
    ShareTally tally;  // last, or GCC 12 warns wrongly of its strings where a later member throws

    void add(Sum& later, ThreadPool& pool);
    void serialize(auto& archive) { archive(tally, lots, vocabulary, labels, spot_checks); }
  };

  SentOptions options;
  Schema schema;
  uint32_t bits = 0;
  std::optional<Schema> outline;          ///< For spot checks, if they are wanted.
  std::optional<Classes> known_classes;   ///< Those of a model to go on from.
  std::vector<std::string> first_labels;  ///< Spellings that count as seen before any share.

  LabelGate label_gate() const;
  void map(Site& site, const Emit<Sum>& emit) const;
  void serialize(auto& archive) { archive(options, schema, bits, outline, known_classes, first_labels); }
};

/// A model's metrics.
struct ScoreRound {
  static constexpr RoundKind kKind = RoundKind::kScore;

  struct Sum {
    std::unique_ptr<Target> target = std::make_unique<Target>();
    std::unique_ptr<Scorecard> scorecard;  ///< Which refers to the target.
    ShareTally tally;                      // last, as above

    void add(Sum& later, ThreadPool& pool);
    void serialize(auto& archive) {
      archive(tally, *target);
      if (!scorecard) scorecard = std::make_unique<Scorecard>(*target);
      archive(*scorecard);
    }
  };

  SentOptions options;
  Lent<ModelData> model;

  void map(Site& site, const Emit<Sum>& emit) const;
  void serialize(auto& archive) { archive(options, model); }
};

}  // namespace schuss
