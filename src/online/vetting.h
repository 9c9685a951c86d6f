#pragma once

// What a stream checks of its rows before it learns any of them.

#include <functional>
#include <span>

#include "features/classes.h"
#include "online/intake.h"

namespace schuss {

/// Lets in the classes that a stream which has seen these can still take.
LabelGate gate_for_stream(const Schema& schema, const Options& options, Classes seen);

/// Throws BadInput for a negative label under Poisson loss.
void check_counts(const Schema& schema, const Options& options, const Block& block);

struct Vetting {
  const Schema& schema;
  const Options& options;
  /// Asked only once a new label comes, since a copy of the classes is wasted on the many calls that bring none.
  std::function<Classes()> seen_classes;
  bool needs_labels = false;  ///< A row without one is bad, and not left out.

  /// Changes nothing but the tally. The blocks last until the intake's next call.
  std::span<Block> vet(Intake& intake, Arrival arrival, ReadTally& tally) const;
};

}  // namespace schuss
