#pragma once

#include <functional>

#include "features/classes.h"
#include "formats/cell_parser.h"
#include "formats/reader.h"
#include "online/kept_cells.h"
#include "online/kept_records.h"

namespace schuss {

/// How some first rows are to be understood.
struct Kinds {
  Schema schema;
  unsigned bits = 0;
  std::vector<uint32_t> open_columns;  ///< Too few of their cells are filled to tell their kind.
  std::function<std::vector<std::string>()> notes;
};

/// The rows that a stream takes its kinds, scales and rate from, kept raw so that they can be learned anew.
class FirstRows {
 public:
  /// With `takes_weights`, any row may bring a weight apart from its columns.
  FirstRows(const Options& options, bool takes_weights) : options_(options), takes_weights_(takes_weights) {}

  size_t size() const { return cells_.size(); }
  /// How many rows the start has, once all are there. Later ones only wait here to be learned.
  std::optional<size_t> end() const;
  /// About how many more rows it takes.
  size_t rows_wanted() const;
  bool has_columns() const { return !outline_.columns.empty(); }

  // Both pass over rows that have no label or no shape, which is for a Reader to tell of.
  void add(Row row);
  void add(const Chunk& chunk);
  /// Takes back the rows from this one on.
  void truncate(size_t rows);
  /// Of the rows from `first` on, keeps those for which `keep` holds.
  void filter(size_t first, const std::function<bool(size_t)>& keep);

  /// From the first `rows`, and with `has_all_rows` as if there were no more.
  Kinds infer(size_t rows, bool has_all_rows) const;
  /// The spellings of the first labels.
  Classes classes(size_t rows) const;

  enum class Surprise : uint8_t { kNone, kColumn, kLabel };
  /// Whether a row tells against a schema and its classes.
  Surprise surprise(size_t row, const Schema& schema, const Classes& classes) const;

  /// Gives the rows to `block` as a parser would. A cell that does not suit its column is missing.
  void fill(size_t first, size_t end, const ParseSetup& setup, Block& block) const;
  /// The same with a parser that is made on first use, for a caller that comes again with the same setup.
  void fill(size_t first, size_t end, const ParseSetup& setup, std::optional<CellParser>& kept, Block& block) const;
  /// The cells of a row, in `room`. Rows that are no table's have only their label.
  Row cells(size_t row, std::vector<Cell>& room) const;

  void serialize(auto& archive) {
    archive(source_.name, source_.format, source_.first_record, source_.has_header, source_.title_lines, source_.point,
            source_.has_arrays, own_label_, takes_weights_, packed_, outline_, keeps_records_, cells_, records_,
            totals_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) restore();
  }

 private:
  /// Up to and with a row.
  struct Totals {
    uint64_t columns = 0;
    uint64_t size = 0;

    void serialize(auto& archive) { archive(columns, size); }
  };

  struct Packed {
    Schema schema;
    uint32_t bits;

    void serialize(auto& archive) { archive(schema, bits); }
  };

  void begin(const Source& source);
  void restore();
  void add_named(Row row);
  void add_table(const Chunk& chunk);
  void add_records(const Chunk& chunk);
  void end_row(float weight = 1);
  Cell label_of(size_t row) const;
  void fill_records(size_t first, size_t end, const ParseSetup& setup, Block& block) const;

  const Options& options_;
  bool takes_weights_;
  Source source_;  // the first, with the columns that later rows brought
  std::optional<Packed> packed_;
  Schema outline_;
  uint32_t label_ = 0;
  std::optional<std::string> own_label_;  // its name, if it came apart from the features
  bool keeps_records_ = false;            // as LIBSVM and VW have no kinds of columns to decide
  KeptCells cells_;
  KeptRecords records_;
  std::vector<Totals> totals_;

  ColumnFinder finder_;
  std::string spelling_;
};

}  // namespace schuss
