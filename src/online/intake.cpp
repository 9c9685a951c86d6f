#include "online/intake.h"

#include "base/fail.h"

namespace schuss {

Intake::Intake(const Schema& schema, Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows)
    : setup_{schema, vocabulary, labels, purpose, false},
      reader_(schema, vocabulary, labels, purpose, skips_bad_rows),
      rows_source_(std::make_shared<Source>(Source{.name = "the rows", .counts_rows = true})) {
  reader_.stop_sampling_hashed_tokens();
}

CellParser& Intake::cell_parser() { return cell_parser_ ? *cell_parser_ : cell_parser_.emplace(setup_); }

void Intake::parse_rows(std::span<const Row> rows, Block& block) {
  if (setup_.schema.format != Format::kCsv) {
    fail("the model reads {} data, which has no named columns. Give the rows as lines of that format",
         name_of(setup_.schema.format));
  }
  CellParser& parser = cell_parser();
  parser.begin(rows_source_, block);
  for (const Row row : rows) parser.add(row);
  parser.end();
}

std::span<Block> Intake::parse(Arrival arrival, const LabelGate& gate, ReadTally& tally) {
  constexpr size_t kMostBlocksKept = 8;
  const size_t count = arrival.rows.empty() ? arrival.chunks.size() : 1;
  blocks_.resize(std::max(count, std::min(blocks_.size(), kMostBlocksKept)));
  reader_.restart(tally);
  for (size_t i = 0; i < count; ++i) {
    arrival.rows.empty() ? reader_.parse(arrival.chunks[i], blocks_[i]) : parse_rows(arrival.rows, blocks_[i]);
    reader_.screen(blocks_[i], gate);
  }
  tally = reader_.tally();
  return std::span(blocks_).first(count);
}

}  // namespace schuss
