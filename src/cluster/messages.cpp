#include "cluster/messages.h"

#include "base/fail.h"
#include "base/text.h"
#include "cluster/input_rounds.h"
#include "cluster/survey_round.h"
#include "engine/sharded_descent.h"
#include "engine/sharded_objective.h"

namespace schuss {

ArchiveWriter& begin_message(ArchiveWriter& archive) {
  archive.clear();
  archive(std::string(version()));
  return archive;
}

ArchiveReader open_message(std::string_view bytes) {
  ArchiveReader archive(bytes);
  std::string theirs;
  archive(theirs);
  if (theirs != version())
    fail("one machine has schuss {} and another has {}. Install one version on all", printable(theirs), version());
  return archive;
}

std::unique_ptr<Round> blank_round(RoundKind kind) {
  switch (kind) {
    case RoundKind::kGradient:
      return std::make_unique<RoundOf<GradientRound>>();
    case RoundKind::kDescent:
      return std::make_unique<RoundOf<DescentRound>>();
    case RoundKind::kSurvey:
      return std::make_unique<RoundOf<SurveyRound>>();
    case RoundKind::kProfile:
      return std::make_unique<RoundOf<ProfileRound>>();
    case RoundKind::kRead:
      return std::make_unique<RoundOf<ReadRound>>();
    case RoundKind::kScore:
      return std::make_unique<RoundOf<ScoreRound>>();
  }
  throw Malformed();
}

}  // namespace schuss
