#include "formats/table_parser.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "formats/cells.h"
#include "formats/dates.h"
#include "formats/level_keys.h"
#include "formats/table_rows.h"
#include "kernels/decimals.h"

namespace schuss {
namespace {

using kernels::Pieces;

/// Works on tiles of rows, one column at a time: cells of one column are alike, which suits vectors and branches.
class TableParser : public Parser {
 public:
  using Parser::Parser;

 private:
  static constexpr size_t kTileRows = 64;

  /// A column of this source and the word of the record that it fills.
  struct Target {
    const Column* column;
    uint32_t field;
    uint32_t position;
    uint32_t word;
    uint64_t seed;
    ColumnKeys key_all{seed};
  };

  void parse_rows(Chunk& chunk) override {
    if (!source_ || (chunk.source != source_ && !has_same_columns(*chunk.source, *source_))) bind_to(chunk.source);
    source_ = chunk.source;
    text_ = chunk.bytes.data();
    rows_.cut(chunk, binding_, [&](const char* position, std::string column, std::string problem) {
      reject(position, std::move(column), std::move(problem));
    });
    block_->lines = rows_.lines();
    Buffer<uint32_t>& picks = rows_.picks();
    if (reads_labels()) leave_out_unlabelled(picks);

    date_orders_.clear();
    for (const Target& target : dates_) date_orders_.push_back(date_order_of(target));

    size_t kept = 0;
    for (size_t first = 0; first < picks.size(); first += kTileRows) {
      std::span<uint32_t> tile = std::span(picks).subspan(first, std::min(kTileRows, picks.size() - first));
      claim_lines(tile.size());
      while (!convert_numbers(tile) || !convert_dates(tile))
        tile = tile.first(tile.size() - std::ranges::remove(tile, kAbsent).size());
      add_records(tile);
      std::memmove(&picks[kept], tile.data(), tile.size_bytes());
      kept += tile.size();
    }
    picks.resize(kept);
    if (!block_->bad_rows.empty()) place_bad_rows();
  }

  std::string spell_class(std::string_view text) const override { return undo_doubled_quotes(text); }

  static bool has_same_columns(const Source& a, const Source& b) {
    return a.has_header == b.has_header && a.header_is_certain == b.header_is_certain &&
           a.empty_last_cells == b.empty_last_cells && a.first_record == b.first_record;
  }

  void bind_to(const std::shared_ptr<const Source>& source) {
    binding_ = bind(setup_.schema, *source, setup_.purpose);
    numbers_ = categories_ = texts_ = dates_ = {};
    weight_is_absent_ = false;
    size_t number_word = layout_.first_number();
    for (uint32_t field = 0; field < setup_.schema.columns.size(); ++field) {
      const Column& column = setup_.schema.columns[field];
      const auto target = [&](size_t word) {
        return Target{&column, field, binding_.positions[field], static_cast<uint32_t>(word), field_seed(column.name)};
      };
      if (column.role == Role::kNumber) numbers_.push_back(target(number_word++));
      if (column.role == Role::kCategory) categories_.push_back(target(layout_.first_category() + categories_.size()));
      if (column.role == Role::kText) texts_.push_back(target(0));
      if (column.role == Role::kDate) dates_.push_back(target(0));
      if (column.role == Role::kLabel) label_ = target(label_word_);
      if (column.role == Role::kLabel && reads_labels() && !setup_.schema.label_is_class) numbers_.push_back(label_);
      if (column.role == Role::kWeight) weight_is_absent_ = !reads_labels() || binding_.positions[field] == kAbsent;
      if (column.role == Role::kWeight && !weight_is_absent_) numbers_.push_back(target(Layout::kWeight));
    }
  }

  /// Another core read the block last. Asking for its lines now hides the wait behind the conversion.
  void claim_lines(size_t rows) const {
    const size_t end = std::min(block_->words.capacity(), block_->words.size() + rows * layout_.fixed_words());
    for (size_t word = block_->words.size(); word < end; word += 16) __builtin_prefetch(block_->words.data() + word, 1);
  }

  void leave_out_unlabelled(Buffer<uint32_t>& picks) {
    const Pieces labels = rows_.cells(picks, label_.position);
    const auto means_missing = setup_.schema.label_is_numeric ? is_missing_number : is_missing;
    for (size_t r = 0; r < labels.count; ++r) {
      const std::string_view raw = labels.raw(r);
      if ((!raw.empty() && is_digit(raw.back())) || !means_missing(labels[r])) continue;
      picks[r] = kAbsent;
      ++block_->unlabelled;
    }
    if (block_->unlabelled > 0) std::erase(picks, kAbsent);
  }

  void reject_in(const Target& target, uint32_t cell, std::string problem) {
    reject(rows_.raw_cell(cell).data(),
           fmt::format("column {} ({})", target.position + 1, in_quotes(target.column->name)), std::move(problem));
  }

  /// Fills `values_`, column by column. Where a row is bad, marks its pick as absent and returns false.
  bool convert_numbers(std::span<uint32_t> tile) {
    const size_t rows = tile.size();
    uint32_t* cell = scratch(cells_, numbers_.size() * rows);
    for (const Target& target : numbers_) {
      for (const uint32_t pick : tile) *cell++ = pick + target.position;
    }
    scratch(values_, cells_.size());
    scratch(others_, cells_.size());
    bool all_good = true;
    const auto reject_cell = [&](size_t index, std::string problem) {
      if (std::exchange(tile[index % rows], kAbsent) == kAbsent) return;
      reject_in(numbers_[index / rows], cells_[index], std::move(problem));
      all_good = false;
    };

    for (size_t first = 0, end = 0; first < numbers_.size(); first = end) {
      const double origin = numbers_[first].column->origin;
      while (end < numbers_.size() && numbers_[end].column->origin == origin) ++end;
      const Pieces cells = rows_.cells(std::span(cells_).subspan(first * rows, (end - first) * rows));
      const size_t others =
          kernels::parse_decimals(cells, source_->point, origin, values_.data() + first * rows, others_.data());
      for (const uint32_t other : std::span(others_).first(others)) {
        const size_t index = first * rows + other;
        if (const auto value = read_unusual_number(cells[other], origin)) {
          values_[index] = *value;
        } else {
          reject_cell(index, not_a_number(cells[other], remedy_for(*numbers_[index / rows].column)));
        }
      }
    }
    for (size_t j = 0; j < numbers_.size() && layout_.has_weight; ++j) {
      for (size_t index = j * rows; numbers_[j].column->role == Role::kWeight && index < (j + 1) * rows; ++index) {
        if (values_[index] >= 0) continue;
        reject_cell(index, fmt::format("a weight must be 0 or more, not {}. Correct it",
                                       in_quotes(rows_.cells(cells_)[index])));
      }
    }
    return all_good;
  }

  /// From the option, from the training data, or else from the chunk's own cells.
  std::optional<DateOrder> date_order_of(const Target& target) {
    if (source_->date_order) return source_->date_order;
    if (target.column->date_order) return target.column->date_order;
    const Pieces cells = rows_.cells(rows_.picks(), target.position);
    DateOrderVotes votes;
    for (size_t r = 0; r < cells.count && !votes.winner(); ++r) {
      const bool starts_with_year = cells[r].size() > 4 && is_digit(cells[r][1]) && is_digit(cells[r][2]);
      if (const auto date = starts_with_year ? std::nullopt : read_date(cells[r])) votes.add(*date);
    }
    return votes.winner();
  }

  /// Fills `instants_` as convert_numbers() fills `values_`.
  bool convert_dates(std::span<uint32_t> tile) {
    double* instant = scratch(instants_, dates_.size() * tile.size());
    for (size_t j = 0; j < dates_.size(); ++j) {
      const Pieces cells = rows_.cells(tile, dates_[j].position);
      for (size_t r = 0; r < tile.size(); ++r, ++instant) {
        const std::optional<WrittenDate> date = read_date(cells[r]);
        *instant = date ? date->instant(date_orders_[j]) : NAN;
        if (!std::isnan(*instant) || is_missing_date(cells[r])) continue;
        reject_in(dates_[j], tile[r] + dates_[j].position,
                  not_a_date(cells[r], dates_[j].column->name, date_orders_[j]));
        tile[r] = kAbsent;
        return false;
      }
    }
    return true;
  }

  std::optional<float> read_unusual_number(std::string_view cell, double origin) const {
    if (is_missing_number(cell)) return NAN;
    const std::optional<double> value = read_number_or_truth(cell, source_->point);
    return value ? to_stored(*value, origin) : std::nullopt;
  }

  void add_records(std::span<const uint32_t> tile) {
    const size_t first_row = block_->starts.size();
    const size_t fixed = layout_.fixed_words();
    if (texts_.empty()) {
      const size_t first_word = block_->words.size();
      block_->words.resize(first_word + tile.size() * fixed);
      block_->starts.resize(first_row + tile.size());
      for (size_t r = 0; r < tile.size(); ++r)
        block_->starts[first_row + r] = static_cast<uint32_t>(first_word + r * fixed);
    } else {
      for (const uint32_t pick : tile) add_record_with_words(pick);
    }

    const std::span<const uint32_t> starts = std::span(block_->starts).subspan(first_row);
    const float* value = values_.data();
    for (const Target& target : numbers_) {
      uint32_t* column = block_->words.data() + target.word;
#pragma GCC unroll 4
      for (const uint32_t start : starts) column[start] = std::bit_cast<uint32_t>(*value++);
    }
    for (size_t r = 0; r < starts.size() && weight_is_absent_; ++r)
      block_->words[starts[r] + Layout::kWeight] = std::bit_cast<uint32_t>(1.0F);
    add_categories(tile, starts);
    for (size_t j = 0; j < dates_.size(); ++j)
      set_dates(j, std::span(instants_).subspan(j * tile.size(), tile.size()), starts);
    if (!reads_labels() || !setup_.schema.label_is_class) return;
    const Pieces labels = rows_.cells(tile, label_.position);
    for (size_t r = 0; r < tile.size(); ++r) set_class(first_row + r, labels[r], labels[r].data());
  }

  /// The levels of all columns are looked up together, so that the waits for memory overlap.
  void add_categories(std::span<const uint32_t> tile, std::span<const uint32_t> starts) {
    const size_t rows = tile.size();
    uint64_t* keys = scratch(keys_, categories_.size() * rows);
    uint32_t* room = scratch(others_, rows);
    size_t named = 0;
    for (Target& target : categories_) {
      const Pieces cells = rows_.cells(tile, target.position);
      target.key_all(cells, keys + named, room);
      if (!rows_.is_ascii() || rows_.has_doubled_quotes())
        key_other_spellings(cells, target.key_all.key_of(), keys + named);
      if (has_names(target.field)) {
        named += rows;
      } else {
        store_levels(target, tile, starts, keys + named, nullptr);
      }
    }
    const uint32_t* found = look_up({keys, named}, false);
    for (const Target& target : categories_) {
      if (has_names(target.field))
        store_levels(target, tile, starts, std::exchange(keys, keys + rows), std::exchange(found, found + rows));
    }
  }

  /// A level's key is that of its text, however the file spells it.
  [[gnu::noinline]] void key_other_spellings(const Pieces& cells, const LevelKeys& key_of, uint64_t* keys) const {
    for (size_t r = 0; r < cells.count; ++r) {
      const std::string_view cell = cells[r];
      if (needs_respelling(cell) || (rows_.has_doubled_quotes() && cell.find('"') != std::string_view::npos))
        keys[r] = key_of_usual_spelling(key_of, unquote(cells.raw(r)));
    }
  }

  // On its own, its loops keep their values in registers.
  [[gnu::noinline]] void store_levels(const Target& target, std::span<const uint32_t> tile,
                                      std::span<const uint32_t> starts, const uint64_t* keys, const uint32_t* found) {
    store_slots(
        target.field, {keys, tile.size()}, found, [starts, word = target.word](size_t r) { return starts[r] + word; },
        [&](size_t r) {
          return keys[r] == target.key_all.key_of().missing() ? "" : unquote(rows_.raw_cell(tile[r] + target.position));
        });
  }

  void add_record_with_words(uint32_t pick) {
    begin_record_with_words();
    for (const Target& target : texts_)
      add_words(target.field, target.seed, Pieces::unwrap(rows_.raw_cell(pick + target.position)));
    end_record_with_words();
  }

  /// Bad rows were found out of order, so only now can the good rows before each be counted.
  void place_bad_rows() {
    std::ranges::stable_sort(block_->bad_rows, {}, &BadRow::line);
    size_t before = 0;
    for (BadRow& bad : block_->bad_rows) {
      while (before < rows_.picks().size() && line_of(rows_.raw_cell(rows_.picks()[before]).data()) < bad.line)
        ++before;
      bad.rows_before = before;
    }
  }

  std::shared_ptr<const Source> source_;
  Binding binding_;
  std::vector<Target> numbers_;
  std::vector<Target> categories_;
  std::vector<Target> texts_;
  std::vector<Target> dates_;
  Target label_{};
  bool weight_is_absent_ = false;

  const char* text_ = nullptr;
  TableRows rows_;
  Buffer<uint32_t> cells_;
  Buffer<float> values_;
  Buffer<uint32_t> others_;
  Buffer<uint64_t> keys_;
  std::vector<std::optional<DateOrder>> date_orders_;
  Buffer<double> instants_;
};

}  // namespace

std::unique_ptr<Parser> make_table_parser(const ParseSetup& setup) { return std::make_unique<TableParser>(setup); }

}  // namespace schuss
