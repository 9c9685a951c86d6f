#pragma once

#include <functional>

#include "formats/cell_parser.h"
#include "formats/reader.h"
#include "online/kept_cells.h"
#include "online/kept_records.h"

namespace schuss {

/// The rows that a stream takes its kinds, scales and rate from, kept raw so that they can be learned anew.
class FirstRows {
 public:
  struct Packed {
    Schema schema;
    uint32_t bits;

    void serialize(auto& archive) { archive(schema, bits); }
  };

  /// What is known of the columns without a look at their cells.
  struct Columns {
    Source source;  ///< The first, with the columns that later rows brought.
    std::optional<Packed> packed;
    Schema outline;
    uint32_t label = 0;
    std::optional<std::string> own_label;  ///< Its name, if it came apart from the features.
    bool keeps_records = false;            ///< As LIBSVM and VW have no kinds of columns to decide.
  };

  /// How many rows of a table with so many columns a start has at most.
  static size_t most_rows(size_t columns);

  /// With `takes_weights`, any row may bring a weight apart from its columns.
  FirstRows(const Options& options, bool takes_weights) : options_(options), takes_weights_(takes_weights) {}

  size_t size() const { return cells_.size(); }
  /// How many rows the start has, once all are there. Later ones only wait here to be learned.
  std::optional<size_t> end() const;
  /// About how many more rows it takes.
  size_t rows_wanted() const;
  bool has_columns() const { return !columns_.outline.columns.empty(); }

  // Both pass over rows that have no label or no shape, which is for a Reader to tell of.
  void add(Row row);
  void add(std::span<const Chunk> chunks);
  /// Takes back the rows from this one on.
  void truncate(size_t rows);
  /// Of the rows from `first` on, keeps those for which `keep` holds.
  void filter(size_t first, const std::function<bool(size_t)>& keep);

  const Options& options() const { return options_; }
  const Columns& columns() const { return columns_; }
  const KeptCells& kept_cells() const { return cells_; }
  /// How many columns the first `rows` have brought.
  size_t columns_in(size_t rows) const { return totals_[rows - 1].columns; }
  Cell label_of(size_t row) const;

  /// Gives the rows to `block` as a parser would. A cell that does not suit its column is missing.
  /// `kept` is made on first use, for a caller that comes again with the same setup.
  void fill(size_t first, size_t end, const ParseSetup& setup, std::optional<CellParser>& kept, Block& block) const;
  /// The cells of a row, in `room`. Rows that are no table's have only their label.
  Row cells(size_t row, std::vector<Cell>& room) const;

  void serialize(auto& archive) {
    Source& source = columns_.source;
    archive(source.name, source.format, source.first_record, source.has_header, source.title_lines, source.point,
            source.has_arrays, columns_.own_label, takes_weights_, columns_.packed, columns_.outline,
            columns_.keeps_records, cells_, records_, totals_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) restore();
  }

 private:
  /// Up to and with a row.
  struct Totals {
    uint64_t columns = 0;
    uint64_t size = 0;

    void serialize(auto& archive) { archive(columns, size); }
  };

  void begin(const Source& source);
  void restore();
  void add_named(Row row);
  void add_of_one_source(std::span<const Chunk> chunks);
  void add_table(std::span<const Chunk> chunks);
  void add_records(const Chunk& chunk);
  void end_row(float weight = 1);
  void fill_records(size_t first, size_t end, const ParseSetup& setup, Block& block) const;

  const Options& options_;
  bool takes_weights_;
  Columns columns_;
  KeptCells cells_;
  KeptRecords records_;
  std::vector<Totals> totals_;

  ColumnFinder finder_;
  std::string spelling_;
};

}  // namespace schuss
