#include "online/vetting.h"

#include <bit>

#include "base/fail.h"
#include "base/text.h"
#include "train/label_gate.h"

namespace schuss {

LabelGate gate_for_stream(const Schema& schema, const Options& options, Classes seen) {
  Options settled;
  settled.loss = options.positive ? options.loss.value_or(Loss::kLogistic) : options.loss;
  return gate_for_new_labels(schema, settled, std::move(seen));
}

void check_counts(const Schema& schema, const Options& options, const Block& block) {
  if (options.loss != Loss::kPoisson) return;
  const size_t word = schema.layout().label();
  const Column& column = schema.label();
  for (const uint32_t* record : block.records) {
    if (const double label = std::bit_cast<float>(record[word]) + column.origin; label < 0)
      fail<BadInput>("--loss poisson needs labels of 0 or more, but {} goes down to {:g}", in_quotes(column.name),
                     label);
  }
}

std::span<Block> Vetting::vet(Intake& intake, Arrival arrival, ReadTally& tally) const {
  LabelGate gate;
  const auto admit = [this, &gate](std::string_view spelling) {
    if (!gate) gate = gate_for_stream(schema, options, seen_classes());
    return gate(spelling);
  };
  const std::span<Block> blocks = intake.parse(arrival, admit, tally);
  if (const uint64_t unlabelled = tally.left_out.unlabelled; unlabelled > 0 && needs_labels) {
    fail<BadInput>("{} no label in {}. Give one, or leave such rows out",
                   unlabelled == 1 ? "a row has" : counted(unlabelled, "row") + " have",
                   in_quotes(schema.label().name));
  }
  for (const Block& block : blocks) check_counts(schema, options, block);
  return blocks;
}

}  // namespace schuss
