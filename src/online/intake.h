#pragma once

#include "formats/cell_parser.h"
#include "formats/reader.h"

namespace schuss {

/// Rows of cells, or chunks.
struct Arrival {
  std::span<const Row> rows;
  std::span<Chunk> chunks;
};

/// Parses the rows of one call after another into blocks, and keeps its memory between them.
class Intake {
 public:
  /// Refers to its arguments. Only complete() changes the vocabularies.
  Intake(const Schema& schema, Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows);

  /// Parses and screens all rows. Throws for a bad one, unless it skips them. The blocks last until the next call.
  std::span<Block> parse(Arrival arrival, const LabelGate& gate, ReadTally& tally);

  Reader& reader() { return reader_; }
  CellParser& cell_parser();

 private:
  void parse_rows(std::span<const Row> rows, Block& block);

  ParseSetup setup_;
  Reader reader_;
  std::optional<CellParser> cell_parser_;
  std::shared_ptr<const Source> rows_source_;
  std::vector<Block> blocks_;
};

}  // namespace schuss
