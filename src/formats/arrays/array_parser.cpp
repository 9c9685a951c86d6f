#include "formats/arrays/array_parser.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/arrays/array_columns.h"
#include "formats/binding.h"
#include "formats/dates.h"
#include "formats/level_keys.h"
#include "kernels/foreign.h"

namespace schuss {
namespace {

class ArrayParser : public SliceParser {
 public:
  using SliceParser::SliceParser;

 private:
  /// A column of the source and the word of the record that it fills.
  struct Feature {
    const Column* column;
    uint32_t field;
    uint32_t position;
    uint32_t word;
    uint64_t seed;
    // The keys of the levels of one batch, each 0 until it is needed.
    std::weak_ptr<const ArrayBatch> keyed_batch;
    Buffer<uint64_t> level_keys;
  };

  size_t bind_to(const Source& source) override {
    const std::vector<uint32_t> positions = bind_arrays(setup_.schema, source, setup_.purpose);
    plain_ = categories_ = texts_ = dates_ = weights_column_ = {};
    origins_.clear();
    size_t label = 0;
    for (uint32_t field = 0; field < positions.size(); ++field) {
      const Column& column = setup_.schema.columns[field];
      const auto add = [&](std::vector<Feature>& features, size_t first_word) {
        features.push_back({&column, field, positions[field], static_cast<uint32_t>(first_word + features.size()),
                            field_seed(column.name)});
      };
      if (column.role == Role::kNumber) add(plain_, layout_.first_number());
      if (column.role == Role::kNumber) origins_.push_back(column.origin);
      if (column.role == Role::kCategory) add(categories_, layout_.first_category());
      if (column.role == Role::kText) add(texts_, 0);
      if (column.role == Role::kDate) add(dates_, 0);
      if (column.role == Role::kLabel) label = positions[field];
      if (column.role == Role::kWeight && reads_labels() && positions[field] != kAbsent)
        add(weights_column_, Layout::kWeight);
    }
    numbers_are_neighbours_ = !plain_.empty();
    for (size_t j = 0; j < plain_.size(); ++j) numbers_are_neighbours_ &= plain_[j].position == plain_[0].position + j;
    return label;
  }

  bool add_records(const Tile& tile) override {
    const size_t fixed = layout_.fixed_words();
    const size_t first_word = block_->words.size();
    const size_t first_record = block_->starts.size();
    // Where words give records different lengths, the numbers wait elsewhere until the rows are known to be good.
    if (texts_.empty()) block_->words.resize(first_word + tile.rows * fixed);
    uint32_t* words = texts_.empty() ? block_->words.data() + first_word : scratch(waiting_, tile.rows * fixed);
    if (!add_numbers(tile, words) || !read_dates(tile)) {
      block_->words.resize(first_word);
      return false;
    }
    if (texts_.empty()) {
      block_->starts.resize(first_record + tile.rows);
      uint32_t* starts = block_->starts.data() + first_record;
      for (size_t r = 0; r < tile.rows; ++r) starts[r] = static_cast<uint32_t>(first_word + r * fixed);
    } else {
      add_records_with_words(tile);
    }
    const std::span<const uint32_t> starts = std::span(block_->starts).subspan(first_record);
    for (Feature& feature : categories_) add_categories(feature, tile, starts);
    for (size_t j = 0; j < dates_.size(); ++j)
      set_dates(j, std::span(instants_).subspan(j * tile.rows, tile.rows), starts);
    return true;
  }

  static Array array_of(const Feature& feature, const Tile& tile) {
    return usable_column(*tile.batch, feature.position, feature.column->name);
  }

  bool add_numbers(const Tile& tile, uint32_t* words) {
    const size_t fixed = layout_.fixed_words();
    for (size_t r = 0; r < tile.rows && layout_.has_weight; ++r)
      words[r * fixed + Layout::kWeight] = std::bit_cast<uint32_t>(1.0F);
    bool all_good = true;
    const auto store = [&](const std::vector<Feature>& features) {
      for (const Feature& feature : features)
        all_good &= store_numbers(array_of(feature, tile), *feature.column, tile, words + feature.word, fixed);
    };
    if (!copy_whole_rows(tile, words + layout_.first_number())) store(plain_);
    store(weights_column_);
    return all_good;
  }

  /// For floats that lie row by row, as they do in a record. Returns false unless they do and all are good.
  bool copy_whole_rows(const Tile& tile, uint32_t* words) const {
    const std::optional<kernels::ForeignRows> rows =
        numbers_are_neighbours_ ? tile.batch->float_rows(tile.first, tile.rows, plain_[0].position, plain_.size())
                                : std::nullopt;
    return rows && kernels::narrow(*rows, origins_, kLargestNumber, words, layout_.fixed_words());
  }

  bool read_dates(const Tile& tile) {
    double* instants = scratch(instants_, dates_.size() * tile.rows);
    bool all_good = true;
    for (const Feature& feature : dates_) {
      const Array array = array_of(feature, tile);
      if (array.value_kind() == Array::Kind::kInstants) {
        array.read_numbers(tile.first, {instants, tile.rows});
      } else {
        all_good &= read_written_dates(array, *feature.column, tile, instants);
      }
      instants += tile.rows;
    }
    return all_good;
  }

  bool read_written_dates(const Array& array, const Column& column, const Tile& tile, double* instants) {
    const std::optional<DateOrder> order = source_->date_order ? source_->date_order : column.date_order;
    bool all_good = true;
    std::string space;
    for (size_t r = 0; r < tile.rows; ++r) {
      const std::string_view cell = array.spell(tile.first + r, space);
      const std::optional<WrittenDate> date = read_date(cell);
      instants[r] = date ? date->instant(order) : NAN;
      if (!std::isnan(instants[r]) || is_missing_date(cell)) continue;
      mark_bad(tile.first + r, title_of(column), not_a_date(cell, column.name, order));
      all_good = false;
    }
    return all_good;
  }

  void add_records_with_words(const Tile& tile) {
    std::vector<Array> arrays;
    for (const Feature& feature : texts_) arrays.push_back(array_of(feature, tile));
    std::string space;
    const size_t fixed = layout_.fixed_words();
    for (size_t r = 0; r < tile.rows; ++r) {
      begin_record_with_words();
      std::copy_n(&waiting_[r * fixed], layout_.first_category(), &block_->words[block_->starts.back()]);
      for (size_t j = 0; j < texts_.size(); ++j)
        add_words(texts_[j].field, texts_[j].seed, arrays[j].spell(tile.first + r, space));
      end_record_with_words();
    }
  }

  void add_categories(Feature& feature, const Tile& tile, std::span<const uint32_t> starts) {
    const Array array = array_of(feature, tile);
    const LevelKeys key_of(feature.seed);
    uint64_t* keys = scratch(keys_, tile.rows);
    if (array.kind == Array::Kind::kCodes && array.levels->rows <= 4 * array.rows) {
      key_codes(array, feature, tile, key_of);
    } else {
      array.read_cells(tile.first, {scratch(cells_, tile.rows), tile.rows}, cell_space_);
      for (size_t r = 0; r < tile.rows; ++r) keys[r] = key_of_any(key_of, cells_[r]);
    }
    std::string space;
    resolve(
        feature.field, keys_, [starts, word = feature.word](size_t r) { return starts[r] + word; },
        [&](size_t r) {
          return keys[r] == key_of.missing() ? std::string_view("") : array.spell(tile.first + r, space);
        });
  }

  void key_codes(const Array& array, Feature& feature, const Tile& tile, const LevelKeys& key_of) {
    if (feature.keyed_batch.lock() != tile.batch) {
      feature.level_keys = zeros<uint64_t>(array.levels->rows + 1);
      feature.level_keys[0] = key_of.missing();
      feature.keyed_batch = tile.batch;
    }
    array.read_codes(tile.first, {scratch(codes_, tile.rows), tile.rows});
    for (size_t r = 0; r < tile.rows; ++r) keys_[r] = feature.level_keys[codes_[r] + 1];  // a null's code wraps to 0
    for (size_t r = 0; r < tile.rows; ++r) {
      if (keys_[r] != 0) continue;
      std::string_view level;
      array.levels->read_cells(codes_[r], {&level, 1}, cell_space_);
      keys_[r] = feature.level_keys[codes_[r] + 1] = key_of_any(key_of, level);
    }
  }

  std::vector<Feature> plain_;  // the numbers
  std::vector<Feature> categories_;
  std::vector<Feature> texts_;
  std::vector<Feature> dates_;
  std::vector<Feature> weights_column_;  // none or one
  std::vector<double> origins_;
  bool numbers_are_neighbours_ = false;

  Buffer<uint32_t> waiting_;
  Buffer<double> instants_;
  Buffer<uint64_t> keys_;
  Buffer<size_t> codes_;
};

}  // namespace

std::unique_ptr<Parser> make_array_parser(const ParseSetup& setup) {
  return setup.schema.format == Format::kCsv ? std::make_unique<ArrayParser>(setup) : make_sparse_parser(setup);
}

}  // namespace schuss
