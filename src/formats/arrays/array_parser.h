#pragma once

#include <memory>
#include <vector>

#include "formats/arrays/array.h"
#include "formats/parser.h"

namespace schuss {

/// For chunks of slices, whatever their arrays.
std::unique_ptr<Parser> make_array_parser(const ParseSetup& setup);
std::unique_ptr<Parser> make_sparse_parser(const ParseSetup& setup);

/// What tables and sparse matrices share: labels, weights, and the leaving out of rows. It works on tiles of rows.
class SliceParser : public Parser {
 public:
  using Parser::Parser;

 protected:
  static constexpr size_t kTileRows = 256;

  /// Rows of one batch.
  struct Tile {
    const std::shared_ptr<const ArrayBatch>& batch;
    size_t first;
    size_t rows;
  };

  /// Returns the position of the labels among the batches' columns.
  virtual size_t bind_to(const Source& source) = 0;
  /// Adds a record for each row and returns true, or else marks at least one row as bad and adds no record.
  /// It leaves out the label and the weight.
  virtual bool add_records(const Tile& tile) = 0;

  void mark_bad(size_t row, std::string column, std::string problem);
  /// Stores a column less its origin at every `stride`-th word. Returns false if it has marked rows as bad.
  bool store_numbers(const Array& array, const Column& column, const Tile& tile, uint32_t* words, size_t stride);
  static std::string title_of(const Column& column);

  std::shared_ptr<const Source> source_;
  Buffer<double> numbers_;
  Buffer<std::string_view> cells_;
  Buffer<char> cell_space_;

 private:
  struct KnownClass {
    uint64_t bits;
    uint32_t code;
  };

  void parse_rows(Chunk& chunk) final;
  void parse_tile(const Tile& tile);
  void find_unlabelled(const Tile& tile);
  void read_weights(const Tile& tile);
  void add_targets(const Tile& run);
  void add_classes(const Tile& run, size_t first_record);

  size_t label_position_ = 0;
  const Column& label_column_ = setup_.schema.label();
  size_t tile_first_ = 0;
  size_t tile_line_ = 0;
  bool leaves_rows_out_ = false;
  std::array<bool, kTileRows> is_left_out_{};
  Buffer<uint32_t> amounts_;
  Buffer<uint32_t> weights_;
  Buffer<double> label_values_;
  Buffer<size_t> label_codes_;
  std::array<KnownClass, 256> known_classes_{};  // of the slice, by the bits of a number or by a code
};

}  // namespace schuss
