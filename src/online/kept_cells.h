#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/archive.h"
#include "formats/table_cells.h"

namespace schuss {

/// Copies of rows of a table, with nothing decided about the kinds of their columns.
class KeptCells {
 public:
  size_t size() const { return row_ends_.size(); }

  void reserve(size_t cells, size_t bytes) {
    cells_.reserve(cells);
    texts_.reserve(bytes);
  }
  /// Adds to the row that end_row() completes.
  void add(uint32_t column, double number, std::string_view text, CellType type = CellType::kUntyped) {
    texts_.append(text);
    cells_.push_back({number, column << 2 | static_cast<uint32_t>(type), static_cast<uint32_t>(text.size())});
  }
  void end_row(float weight) { row_ends_.push_back({cells_.size(), texts_.size(), weight}); }
  size_t width(size_t row) const { return row_ends_[row].cell - start_of(row).cell; }
  float weight(size_t row) const { return row_ends_[row].weight; }
  /// Drops the rows from this one on, and any that is not complete.
  void truncate(size_t rows) {
    row_ends_.resize(rows);
    cells_.resize(start_of(rows).cell);
    texts_.resize(start_of(rows).text);
  }

  /// Calls visit(column, cell, type) for each cell of a row. The cell has no name.
  void for_each(size_t row, const auto& visit) const {
    const char* text = texts_.data() + start_of(row).text;
    for (size_t i = start_of(row).cell; i < row_ends_[row].cell; ++i) {
      visit(cells_[i].column_and_type >> 2, Cell{.number = cells_[i].number, .text = {text, cells_[i].text_size}},
            static_cast<CellType>(cells_[i].column_and_type & 3));
      text += cells_[i].text_size;
    }
  }

  /// Throws Malformed unless stored rows make sense.
  void check(size_t columns) const {
    size_t text = 0;
    for (size_t row = 0; row < size(); ++row) {
      expect_well_formed(row_ends_[row].cell >= start_of(row).cell && row_ends_[row].cell <= cells_.size());
      for (size_t i = start_of(row).cell; i < row_ends_[row].cell; ++i) {
        expect_well_formed(cells_[i].column_and_type >> 2 < columns);
        text += cells_[i].text_size;
      }
      expect_well_formed(text == row_ends_[row].text && text <= texts_.size());
    }
  }
  void serialize(auto& archive) { archive(cells_, row_ends_, texts_); }

 private:
  struct Entry {
    double number;
    uint32_t column_and_type;
    uint32_t text_size;

    void serialize(auto& archive) { archive(number, column_and_type, text_size); }
  };

  struct Position {
    uint64_t cell = 0;
    uint64_t text = 0;
    float weight = 1;

    void serialize(auto& archive) { archive(cell, text, weight); }
  };

  Position start_of(size_t row) const { return row > 0 ? row_ends_[row - 1] : Position{}; }

  Buffer<Entry> cells_;
  std::vector<Position> row_ends_;
  std::string texts_;
};

}  // namespace schuss
