#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/random.h"
#include "base/text.h"
#include "formats/arrays/array_parser.h"
#include "kernels/foreign.h"

namespace schuss {
namespace {

/// Makes the records that LIBSVM text of the same rows would make.
class SparseParser : public SliceParser {
 public:
  using SliceParser::SliceParser;

 private:
  size_t bind_to(const Source& source) override {
    if (reads_labels() && !source.has_labels_apart) fail("{} needs labels", printable(source.name));
    return 0;
  }

  bool add_records(const Tile& tile) override {
    const ArrayBatch& batch = *tile.batch;
    const size_t first = batch.sparse_start(tile.first);
    const size_t entries = batch.sparse_start(tile.first + tile.rows) - first;
    const size_t fixed = layout_.fixed_words();
    const size_t first_word = block_->words.size();
    const size_t first_record = block_->starts.size();
    if (2 * sizeof(float) * entries > 16 * kLongestRecordBytes) fail("the sparse matrix has a row that is too long");
    block_->words.resize(first_word + tile.rows * (fixed + 1) + 2 * entries);
    block_->starts.resize(first_record + tile.rows);
    uint32_t* starts = scratch(row_starts_, tile.rows + 1);
    for (size_t r = 0; r <= tile.rows; ++r)
      starts[r] = static_cast<uint32_t>(batch.sparse_start(tile.first + r) - first);
    for (size_t r = 0; r < tile.rows; ++r)
      block_->starts[first_record + r] = static_cast<uint32_t>(first_word + r * (fixed + 1) + 2 * size_t{starts[r]});

    kernels::SparseRows rows = usual_form(*batch.sparse, first, entries);
    rows.starts = row_starts_;
    const kernels::SparseExtremes extremes = kernels::interleave(rows, fixed, block_->words.data() + first_word);
    const bool is_usual = extremes.highest_index < direct_indices_ && extremes.largest_size <= kLargestNumber;
    if (!is_usual && !check_entries(tile, first_record)) {
      block_->words.resize(first_word);
      block_->starts.resize(first_record);
      return false;
    }
    if (!is_usual) place_high_indices(tile, first_record);
    if (is_usual && entries > 0) cover(extremes.highest_index + 1);
    return true;
  }

  /// Indices of 32 bits, and floats or doubles. An index that does not fit becomes one that is too high.
  kernels::SparseRows usual_form(const SparseMatrix& matrix, size_t first, size_t entries) {
    const auto at = [first](const Matrix& part) {
      return static_cast<const char*>(part.values) + first * part.row_stride;
    };
    kernels::SparseRows rows{.indices = at(matrix.indices), .values = at(matrix.values)};
    if (matrix.indices.type == NumberType::kInt64) {
      uint32_t* narrow = scratch(indices_, entries);
      for (size_t i = 0; i < entries; ++i)
        narrow[i] = static_cast<uint32_t>(std::min<uint64_t>(load<uint64_t>(rows.indices + 8 * i), UINT32_MAX));
      rows.indices = reinterpret_cast<const char*>(narrow);
    }
    rows.are_doubles = matrix.values.type != NumberType::kFloat32 || matrix.values.row_stride != sizeof(float);
    if (rows.are_doubles &&
        (matrix.values.type != NumberType::kFloat64 || matrix.values.row_stride != sizeof(double))) {
      Array::of(matrix.values).read_numbers(first, {scratch(numbers_, entries), entries});
      rows.values = reinterpret_cast<const char*>(numbers_.data());
    }
    return rows;
  }

  /// Calls visit(row, word, index, value) for each entry, where `word` is the place of its slot.
  void for_each_entry(const Tile& tile, size_t first_record, const auto& visit) {
    const Matrix& indices = tile.batch->sparse->indices;
    const char* next =
        static_cast<const char*>(indices.values) + tile.batch->sparse_start(tile.first) * indices.row_stride;
    for (size_t r = 0; r < tile.rows; ++r) {
      const size_t count = row_starts_[r + 1] - row_starts_[r];
      const size_t first_slot = block_->starts[first_record + r] + layout_.fixed_words() + 1;
      for (size_t word = first_slot; word < first_slot + count; ++word, next += indices.row_stride) {
        visit(tile.first + r, word, indices.row_stride == 4 ? int64_t{load<int32_t>(next)} : load<int64_t>(next),
              std::bit_cast<float>(block_->words[word + count]));
      }
    }
  }

  bool check_entries(const Tile& tile, size_t first_record) {
    bool all_good = true;
    for_each_entry(tile, first_record, [&](size_t row, size_t, int64_t index, float value) {
      if (index >= 0 && std::abs(value) <= kLargestNumber) return;
      mark_bad(row, fmt::format("column index {}", index),
               index < 0           ? "an index cannot be negative. Correct it"
               : std::isnan(value) ? "a sparse matrix has no missing values, so it takes no NaN. Correct it"
                                   : not_a_number(fmt::format("{}", value), ""));
      all_good = false;
    });
    return all_good;
  }

  void place_high_indices(const Tile& tile, size_t first_record) {
    keys_.clear();
    tokens_.clear();
    uint32_t highest = 0;
    for_each_entry(tile, first_record, [&](size_t, size_t word, int64_t index, float) {
      if (index >= direct_indices_) block_->words[word] = 0;
      highest = std::max(highest, block_->words[word]);
      if (index < Vocabulary::kDirectIndices) return;
      keys_.push_back(mix(static_cast<uint64_t>(index)));
      tokens_.push_back({word, index});
    });
    cover(highest);
    resolve(
        0, keys_, [tokens = tokens_.data()](size_t i) { return tokens[i].word; },
        [&](size_t i) { return std::to_string(tokens_[i].index); });
  }

  void cover(uint32_t slot) {
    if (setup_.learns()) block_->highest_direct_slot = std::max(block_->highest_direct_slot, slot);
  }

  struct HighIndex {
    size_t word;
    int64_t index;
  };

  uint32_t direct_indices_ = setup_.learns() ? Vocabulary::kDirectIndices : setup_.vocabulary.direct_slots() - 1;
  Buffer<uint32_t> row_starts_;
  Buffer<uint32_t> indices_;
  Buffer<uint64_t> keys_;
  Buffer<HighIndex> tokens_;
};

}  // namespace

std::unique_ptr<Parser> make_sparse_parser(const ParseSetup& setup) { return std::make_unique<SparseParser>(setup); }

}  // namespace schuss
