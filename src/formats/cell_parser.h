#pragma once

#include <unordered_map>

#include "formats/level_keys.h"
#include "formats/parser.h"
#include "schuss/row.h"

namespace schuss {

/// Finds a table's columns by name, in any letter case and spacing. Names that come in the same order each time cost no
/// search.
class ColumnFinder {
 public:
  /// `position` is the cell's in its row. Returns kAbsent for a name of no column.
  uint32_t find(const Schema& schema, size_t position, std::string_view name) {
    if (position < last_.size() && is_same(last_[position].name, name)) [[likely]] {
      return last_[position].field;
    }
    return search(schema, position, name);
  }
  /// For when the schema has gained columns.
  void forget_order() { last_.clear(); }

 private:
  struct Found {
    std::string name;
    uint32_t field;
  };

  /// Names are short, and a call of memcmp would take longer.
  static bool is_same(std::string_view a, std::string_view b) {
    if (a.size() != b.size() || a.size() > 8) return a == b;
    int difference = 0;
    for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
    return difference == 0;
  }
  uint32_t search(const Schema& schema, size_t position, std::string_view name);

  std::vector<Found> last_;
  std::unordered_map<std::string, uint32_t> exact_;
  std::unordered_map<std::string, uint32_t> folded_;
};

/// The cell's number, or NaN if it is missing. Empty if it is a word.
std::optional<double> number_in(const Cell& cell);
/// The cell's text or, if it has none, its number spelled into `room`. Empty if it is missing.
std::string_view text_in(const Cell& cell, std::string& room);

/// Turns rows of named cells into the records of a table, one row at a time.
class CellParser : public Parser {
 public:
  explicit CellParser(const ParseSetup& setup);

  /// Reads a cell of this column that does not suit its kind as missing, allows its absence, and in learning
  /// passes over unknown names. A class may then be spelled as a missing value is.
  void forgive(uint32_t field);
  /// Takes no unknown name for a misspelling of this column.
  void allow_absence(uint32_t field) { may_be_absent_[field] = true; }

  /// Messages name the source, and count the rows as its lines.
  void begin(std::shared_ptr<const Source> source, Block& block);
  /// Returns false if the row is bad or has no label.
  bool add(Row row);
  void end() { end_block(); }

 protected:
  void parse_rows(Chunk& /*chunk*/) override {}
  /// For a date whose order neither an option nor the model gives.
  virtual std::optional<DateOrder> order_in_other_rows(uint32_t /*field*/) { return std::nullopt; }
  /// Or kAbsent.
  uint32_t field_of(std::string_view name) { return finder_.find(setup_.schema, SIZE_MAX, name); }
  /// Whether the cells under this name would be read.
  bool is_read(std::string_view name);
  /// Counts the line, and gives it no record.
  bool refuse(std::string column, std::string problem);

 private:
  struct Field {
    uint32_t index;
    uint64_t seed;
    LevelKeys key_of{seed};
    size_t text_end = 0;  ///< Of the row's level, in `padded_`.
    uint64_t key = 0;
  };

  bool find_cells(Row row);
  bool refuse_in(uint32_t field, std::string problem);
  bool convert_number(uint32_t field, uint32_t& word);
  bool convert_label(uint32_t* record);
  bool convert_dates();
  std::string_view padded(std::string_view text);
  void add_levels(uint32_t start);
  void add_tokens(uint32_t start);

  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> dates_;
  std::vector<Field> categories_;
  std::vector<Field> texts_;
  uint32_t label_;
  uint32_t weight_;
  std::vector<bool> is_forgiven_;
  std::vector<bool> may_be_absent_;
  bool forgives_names_ = false;
  uint64_t rows_begun_ = 0;

  ColumnFinder finder_;
  std::vector<const Cell*> cells_;  // by field
  std::vector<uint32_t> record_;
  std::vector<double> instants_;
  std::string spelling_;
  Buffer<char> padded_;
};

}  // namespace schuss
