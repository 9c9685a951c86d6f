#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/random.h"
#include "base/text.h"
#include "formats/arrays/array_parser.h"
#include "formats/cells.h"

namespace schuss {

std::string SliceParser::title_of(const Column& column) { return fmt::format("column {}", in_quotes(column.name)); }

void SliceParser::parse_rows(Chunk& chunk) {
  // The same columns, as a caller gives them time and again, need no new binding.
  const Source& source = *chunk.source;
  if (!source_ || (chunk.source != source_ && (source.first_record != source_->first_record ||
                                               source.has_labels_apart != source_->has_labels_apart))) {
    source_.reset();
    label_position_ = bind_to(source);
  }
  source_ = chunk.source;
  tile_line_ = 0;
  for (const Slice& slice : chunk.slices) {
    if (reads_labels()) known_classes_ = {};
    for (size_t done = 0; done < slice.rows; done += kTileRows) {
      const Tile tile{slice.batch, slice.first + done, std::min(kTileRows, slice.rows - done)};
      parse_tile(tile);
      tile_line_ += tile.rows;
    }
  }
  block_->lines = tile_line_;
  if (block_->bad_rows.empty() || reads_labels()) return;
  std::ranges::stable_sort(block_->bad_rows, {}, &BadRow::line);
  for (size_t i = 0; i < block_->bad_rows.size(); ++i) block_->bad_rows[i].rows_before = block_->bad_rows[i].line - i;
}

void SliceParser::parse_tile(const Tile& tile) {
  tile_first_ = tile.first;
  if (std::exchange(leaves_rows_out_, false)) is_left_out_ = {};
  if (reads_labels()) {
    find_unlabelled(tile);
    read_weights(tile);
  }
  for (size_t first = 0; first < tile.rows;) {
    if (is_left_out_[first]) {
      ++first;
      continue;
    }
    size_t end = leaves_rows_out_ ? first : tile.rows;
    while (end < tile.rows && !is_left_out_[end]) ++end;
    const Tile run{tile.batch, tile.first + first, end - first};
    if (!add_records(run)) continue;
    add_targets(run);
    first = end;
  }
}

void SliceParser::mark_bad(size_t row, std::string column, std::string problem) {
  if (std::exchange(is_left_out_[row - tile_first_], true)) return;
  leaves_rows_out_ = true;
  block_->bad_rows.push_back({tile_line_ + row - tile_first_, std::move(column), std::move(problem)});
}

void SliceParser::find_unlabelled(const Tile& tile) {
  const Array labels = tile.batch->column(label_position_);
  const auto leave_out_if = [&](const auto& is_unlabelled) {
    for (size_t r = 0; r < tile.rows; ++r) {
      if (!is_unlabelled(r)) continue;
      is_left_out_[r] = leaves_rows_out_ = true;
      ++block_->unlabelled;
    }
  };
  if (!labels.holds_text()) {
    labels.read_numbers(tile.first, {scratch(label_values_, tile.rows), tile.rows});
    leave_out_if([values = label_values_.data()](size_t r) { return std::isnan(values[r]); });
  } else if (labels.levels == nullptr || !labels.levels->is_exact) {
    labels.read_cells(tile.first, {scratch(cells_, tile.rows), tile.rows}, cell_space_);
    const auto means_missing = setup_.schema.label_is_numeric ? is_missing_number : is_missing;
    leave_out_if([&](size_t r) { return means_missing(cells_[r]); });
  }
  if (!setup_.schema.label_is_class) store_numbers(labels, label_column_, tile, scratch(amounts_, tile.rows), 1);
}

void SliceParser::read_weights(const Tile& tile) {
  if (!tile.batch->weights) return;
  if (!layout_.has_weight) fail("weights were given for a model that began without any");
  const Column column{.name = "weight", .role = Role::kWeight};
  store_numbers(*tile.batch->weights, column, tile, scratch(weights_, tile.rows), 1);
}

void SliceParser::add_targets(const Tile& run) {
  if (!reads_labels()) return;
  const size_t first_record = block_->starts.size() - run.rows;
  const auto scatter = [&](const Buffer<uint32_t>& values, size_t word) {
    const uint32_t* value = values.data() + (run.first - tile_first_);
    uint32_t* column = block_->words.data() + word;
    for (const uint32_t start : std::span(block_->starts).subspan(first_record)) column[start] = *value++;
  };
  if (run.batch->weights) scatter(weights_, Layout::kWeight);
  setup_.schema.label_is_class ? add_classes(run, first_record) : scatter(amounts_, label_word_);
}

void SliceParser::add_classes(const Tile& run, size_t first_record) {
  const Array labels = run.batch->column(label_position_);
  const size_t skipped = run.first - tile_first_;
  if (labels.kind != Array::Kind::kCodes && labels.holds_text()) {
    labels.read_cells(run.first, {scratch(cells_, run.rows), run.rows}, cell_space_);
    for (size_t r = 0; r < run.rows; ++r) set_class_on_line(first_record + r, cells_[r], tile_line_ + skipped + r);
    return;
  }
  // Spelling a number takes far longer than looking it up. Beyond 2^53, different integers give one double.
  if (labels.kind == Array::Kind::kCodes) labels.read_codes(run.first, {scratch(label_codes_, run.rows), run.rows});
  for (size_t r = 0; r < run.rows; ++r) {
    const bool has_codes = labels.kind == Array::Kind::kCodes;
    const uint64_t bits = has_codes ? label_codes_[r] : std::bit_cast<uint64_t>(label_values_[skipped + r]);
    KnownClass& known = known_classes_[mix(bits) % known_classes_.size()];
    uint32_t& code = block_->words[block_->starts[first_record + r] + label_word_];
    if (known.code != 0 && known.bits == bits) {
      code = known.code;
      continue;
    }
    std::string_view spelling;
    labels.read_cells(run.first + r, {&spelling, 1}, cell_space_);
    set_class_on_line(first_record + r, spelling, tile_line_ + skipped + r);
    if (has_codes || std::abs(label_values_[skipped + r]) < 0x1p53) known = {bits, code};
  }
}

bool SliceParser::store_numbers(const Array& array, const Column& column, const Tile& tile, uint32_t* words,
                                size_t stride) {
  const std::span<double> numbers(scratch(numbers_, tile.rows), tile.rows);
  bool all_good = true;
  const auto reject_row = [&](size_t r, std::string problem) {
    mark_bad(tile.first + r, title_of(column), std::move(problem));
    all_good = false;
  };
  std::string space;
  if (!array.holds_text()) array.read_numbers(tile.first, numbers);
  for (size_t r = 0; r < tile.rows && array.holds_text(); ++r) {
    const std::string_view cell = array.spell(tile.first + r, space);
    const std::optional<double> value = is_missing_number(cell) ? NAN : read_number_or_truth(cell, '.');
    numbers[r] = value.value_or(NAN);
    if (!value) reject_row(r, not_a_number(cell, remedy_for(column)));
  }

  uint32_t faults = 0;
  for (size_t r = 0; r < tile.rows; ++r) {
    const auto value = static_cast<float>(numbers[r] - column.origin);
    faults |= std::abs(value) > kLargestNumber ? 1 : 0;
    words[r * stride] = std::bit_cast<uint32_t>(value);
  }
  for (size_t r = 0; r < tile.rows && (faults != 0 || column.role == Role::kWeight); ++r) {
    if (std::abs(std::bit_cast<float>(words[r * stride])) > kLargestNumber) {
      reject_row(r, not_a_number(array.spell(tile.first + r, space), ""));
    } else if (column.role == Role::kWeight && !(numbers[r] >= 0)) {
      reject_row(r, fmt::format("a weight must be 0 or more, not {}. Correct it", numbers[r]));
    }
  }
  return all_good;
}

}  // namespace schuss
