#include "online/first_rows.h"

#include <cmath>
#include <unordered_set>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/binding.h"
#include "formats/cells.h"
#include "formats/dates.h"
#include "formats/inference.h"
#include "formats/json_lines.h"
#include "formats/namespaces.h"
#include "formats/table_cells.h"

namespace schuss {
namespace {

// Rows and cells rather than bytes, so that the spelling of a file does not change the model.
constexpr size_t kMostFirstRows = 4096;
constexpr size_t kMostFirstCells = size_t{1} << 20;

bool suits(const Cell& cell, const Column& column) {
  if (column.role == Role::kNumber) return number_in(cell).has_value();
  if (column.role != Role::kDate) return true;
  const std::optional<WrittenDate> date = read_date(trim(cell.text));
  return date ? !std::isnan(date->instant(column.date_order)) : is_missing_date(trim(cell.text));
}

}  // namespace

std::optional<size_t> FirstRows::end() const {
  const auto full = std::ranges::lower_bound(totals_, kMostFirstCells, {}, &Totals::size);
  const size_t rows = std::min(kMostFirstRows, static_cast<size_t>(full - totals_.begin()) + 1);
  return rows <= size() ? std::optional(rows) : std::nullopt;
}

size_t FirstRows::rows_wanted() const { return kMostFirstRows - std::min(size(), kMostFirstRows); }

void FirstRows::begin(const Source& source) {
  own_label_.reset();
  const SchemaInference inference(source, options_, false);
  const auto with_weights = [&](Schema schema) {
    schema.has_weights_apart = schema.has_weights_apart || (takes_weights_ && !schema.layout().has_weight);
    return schema;
  };
  outline_ = with_weights(inference.outline());
  if (source.has_labels_apart && source.format == Format::kCsv) own_label_ = outline_.label().name;
  label_ = outline_.with_role(Role::kLabel).front();
  source_ = {.name = source.name,
             .format = source.format,
             .encoding = source.encoding,
             .point = source.point,
             .title_lines = source.title_lines,
             .first_record = source.first_record,
             .has_header = source.has_header,
             .has_arrays = source.has_arrays};
  packed_.reset();
  if (source.packed) packed_ = {with_weights(inference.schema()), inference.bits(inference.schema())};
  keeps_records_ = source.packed || source.format != Format::kCsv;
  finder_ = {};
}

void FirstRows::restore() {
  expect_well_formed(totals_.size() == size() && records_.size() == (keeps_records_ ? size() : 0));
  if (size() == 0) return;
  outline_.check();
  label_ = outline_.with_role(Role::kLabel).front();
  cells_.check(outline_.columns.size());
  if (packed_) packed_->schema.check();
  records_.check(packed_ ? packed_->schema : outline_);
  expect_well_formed(source_.format == outline_.format &&
                     keeps_records_ == (packed_ || outline_.format != Format::kCsv));
  expect_well_formed(!packed_ || (packed_->bits <= kMostBits && packed_->schema.format == outline_.format));
  expect_well_formed(keeps_records_ || source_.first_record.size() == outline_.columns.size());
  for (size_t row = 0; row < size(); ++row) {
    const uint64_t columns = totals_[row].columns;
    expect_well_formed(columns <= totals_[std::min(row + 1, size() - 1)].columns && columns <= outline_.columns.size());
    expect_well_formed(label_ < columns && cells_.weight(row) >= 0 && std::isfinite(cells_.weight(row)));
    cells_.for_each(row, [&](uint32_t column, const Cell&, CellType) { expect_well_formed(column < columns); });
  }
}

void FirstRows::add(Row row) {
  if (size() == 0) {
    Source source{.name = "the first row", .has_header = true, .has_labels_apart = !options_.label};
    for (const Cell& cell : row) source.first_record.emplace_back(cell.name);
    begin(source);
  }
  add_named(row);
}

void FirstRows::add_named(Row row) {
  if (keeps_records_) fail("the earlier rows were {} data, so these must be too", name_of(outline_.format));
  bool has_label = false;
  for (size_t i = 0; i < row.size() && !has_label; ++i)
    has_label = finder_.find(outline_, i, row[i].name) == label_ && !text_in(row[i], spelling_).empty();
  if (!has_label) return;
  for (size_t i = 0; i < row.size(); ++i) {
    uint32_t column = finder_.find(outline_, i, row[i].name);
    if (column == kAbsent) {
      if (end() || outline_.columns.size() == kMostColumns) continue;
      column = static_cast<uint32_t>(outline_.columns.size());
      outline_.columns.push_back({std::string(row[i].name), Role::kNumber});
      source_.first_record.emplace_back(row[i].name);
      finder_.forget_order();
    }
    const std::string_view text = column == label_ ? text_in(row[i], spelling_) : trim(row[i].text);
    cells_.add(column, std::isnan(row[i].number) ? to_number(text).value_or(NAN) : row[i].number, text);
  }
  end_row();
}

void FirstRows::add(const Chunk& chunk) {
  if (chunk.slices.empty() && trim(chunk.text()).empty()) return;
  if (size() == 0) {
    begin(*chunk.source);
    if (outline_.format == Format::kVw && !options_.cross.empty() && !packed_)
      outline_.namespaces = crossed_namespaces(namespaces_of({chunk}), options_.cross);
  }
  if (chunk.source->packed && !keeps_records_)
    fail("{} is packed, and a stream cannot start with both packed rows and others", printable(chunk.source->name));
  if (chunk.source->format != outline_.format) {
    fail<BadInput>("{} looks like {} data, but {} data is needed here", printable(chunk.source->name),
                   name_of(chunk.source->format), name_of(outline_.format));
  }
  keeps_records_ ? add_records(chunk) : add_table(chunk);
}

void FirstRows::add_table(const Chunk& chunk) {
  if (chunk.source->is_json) {
    for_each_json_row(chunk.text(), SIZE_MAX, [&](Row row) { add_named(row); });
    return;
  }
  for_each_table_row(outline_, chunk, [&](const TableRow& row) {
    for (uint32_t column = 0; column < row.cells.size(); ++column) {
      if (outline_.columns[column].role != Role::kIgnored)
        cells_.add(column, row.cells[column].number, row.cells[column].text, row.types[column]);
    }
    end_row(row.weight);
  });
}

void FirstRows::add_records(const Chunk& chunk) {
  Schema schema = packed_ ? packed_->schema : outline_;
  schema.label_is_class = true;  // which keeps each label's spelling
  Vocabulary vocabulary(schema, 1);
  Vocabulary labels = Vocabulary::for_labels();
  Chunk copy = chunk;
  Block block;
  Reader reader(schema, vocabulary, labels, Purpose::kLearn, true);
  reader.stop_sampling_hashed_tokens();
  reader.parse(copy, block);
  const Layout layout = schema.layout();
  for (const OpenLabel& label : block.open_labels) {
    records_.add(block, label.row, layout);
    cells_.add(label_, read_number(label.text, '.').value_or(NAN), label.text);
    end_row();
  }
}

void FirstRows::end_row(float weight) {
  constexpr size_t kBytesInCell = 16;
  cells_.end_row(weight);
  Totals totals{outline_.columns.size(), totals_.empty() ? 0 : totals_.back().size};
  totals.size += keeps_records_ ? records_.words(size() - 1) / 2 : totals.columns;
  cells_.for_each(size() - 1, [&](uint32_t, const Cell& cell, CellType) {
    totals.size += std::isnan(cell.number) ? cell.text.size() / kBytesInCell : 0;
  });
  totals_.push_back(totals);
}

void FirstRows::truncate(size_t rows) {
  cells_.truncate(rows);
  records_.truncate(rows);
  totals_.resize(rows);
  if (rows == 0 || totals_.back().columns == outline_.columns.size()) return;
  outline_.columns.resize(totals_.back().columns);
  source_.first_record.resize(totals_.back().columns);
  finder_ = {};
}

void FirstRows::filter(size_t first, const std::function<bool(size_t)>& keep) {
  std::vector<size_t> kept;
  for (size_t row = first; row < size(); ++row) {
    if (keep(row) && cells_.weight(row) >= 0) kept.push_back(row);
  }
  const KeptCells cells = cells_;
  const KeptRecords records = records_;
  cells_.truncate(first);
  records_.truncate(first);
  const std::vector<Totals> totals = totals_;
  totals_.resize(first);
  for (const size_t row : kept) {
    cells.for_each(row, [&](uint32_t column, const Cell& cell, CellType type) {
      cells_.add(column, cell.number, cell.text, type);
    });
    if (keeps_records_) records_.add(records, row);
    end_row(cells.weight(row));
    totals_.back().columns = totals[row].columns;
  }
}

Kinds FirstRows::infer(size_t rows, bool has_all_rows) const {
  if (rows == 0) return {.schema = outline_};
  if (packed_) return {.schema = packed_->schema, .bits = packed_->bits};
  Source source = source_;
  if (!keeps_records_) source.first_record.resize(totals_[rows - 1].columns);
  const auto options = std::make_shared<Options>(options_);
  if (own_label_) options->label = own_label_;
  if (own_label_ && !source.has_header) {  // an array, of whose columns only the label has a name
    for (size_t i = 0; i < source.first_record.size(); ++i) source.first_record[i] = outline_.columns[i].name;
    source.has_header = true;
  }
  const auto inference = std::make_shared<SchemaInference>(source, *options, has_all_rows);
  const std::vector<Column>& columns = inference->outline().columns;
  Profile profile(inference->outline());
  std::vector<uint32_t> words(columns.size());
  std::string spelling;
  for (size_t row = 0; row < rows; ++row) {
    cells_.for_each(row, [&](uint32_t column, const Cell& cell, CellType type) {
      constexpr uint32_t kPlentyOfWords = 128;  // which are slow to profile
      if (words[column] >= kPlentyOfWords && row % 16 != 0 && column != label_) return;
      if (type == CellType::kCategory) profile[column].declare_categories();
      if (type != CellType::kText && !std::isnan(cell.number) && columns[column].role != Role::kDate)
        return profile[column].add_number(cell.number);
      const std::string_view text = type == CellType::kText ? cell.text : text_in(cell, spelling);
      type == CellType::kText ? profile[column].add_typed_text(text) : profile[column].add(text, '.');
      if (!text.empty() && words[column] < kPlentyOfWords && !profile[column].is_mostly_numbers()) ++words[column];
    });
  }
  inference->add(profile);
  Kinds kinds{.schema = inference->schema()};
  kinds.schema.has_weights_apart = outline_.has_weights_apart;
  kinds.schema.has_header = outline_.has_header;
  kinds.schema.namespaces = outline_.namespaces;
  kinds.bits = inference->bits(kinds.schema);
  constexpr uint64_t kTellingCells = 9;  // from here on, a word among numbers is a mistake
  for (uint32_t column = 0; column < columns.size(); ++column) {
    if (profile[column].filled() < kTellingCells || column == label_) kinds.open_columns.push_back(column);
  }
  kinds.notes = [options, inference, schema = kinds.schema] { return inference->notes(schema); };
  return kinds;
}

Cell FirstRows::label_of(size_t row) const {
  Cell label;
  cells_.for_each(row, [&](uint32_t column, const Cell& cell, CellType) {
    if (column == label_) label = cell;
  });
  return label;
}

Classes FirstRows::classes(size_t rows) const {
  std::unordered_set<std::string> seen;
  Classes classes;
  for (size_t row = 0; row < rows; ++row) {
    const auto [spelling, is_new] = seen.emplace(label_of(row).text);
    if (is_new) classes.find_or_add(*spelling);
  }
  return classes;
}

FirstRows::Surprise FirstRows::surprise(size_t row, const Schema& schema, const Classes& classes) const {
  Surprise surprise = Surprise::kNone;
  cells_.for_each(row, [&](uint32_t column, const Cell& cell, CellType) {
    if (column != label_) {
      if (column >= schema.columns.size() || !suits(cell, schema.columns[column]))
        surprise = std::max(surprise, Surprise::kColumn);
    } else if (!schema.label_is_class) {
      if (!number_in(cell)) surprise = std::max(surprise, Surprise::kColumn);
    } else if (const std::string_view spelling = cell.text;
               std::ranges::find(classes.names(), spelling) == classes.names().end() && !classes.find(spelling)) {
      // The first three classes decide the loss, and whether the labels are classes at all.
      surprise = std::max(surprise, classes.size() <= 2 ? Surprise::kLabel : Surprise::kColumn);
    }
  });
  return surprise;
}

Row FirstRows::cells(size_t row, std::vector<Cell>& room) const {
  if (room.size() < cells_.width(row)) room.resize(cells_.width(row));
  Cell* next = room.data();
  cells_.for_each(row, [&](uint32_t column, const Cell& cell, CellType) {
    next->name = outline_.columns[column].name;
    next->number = cell.number;
    (next++)->text = cell.text;
  });
  return {room.data(), next};
}

void FirstRows::fill(size_t first, size_t end, const ParseSetup& setup, Block& block) const {
  std::optional<CellParser> parser;
  fill(first, end, setup, parser, block);
}

void FirstRows::fill(size_t first, size_t end, const ParseSetup& setup, std::optional<CellParser>& kept,
                     Block& block) const {
  if (keeps_records_) return fill_records(first, end, setup, block);
  if (!kept) {
    kept.emplace(ParseSetup{setup.schema, setup.vocabulary, setup.labels, setup.purpose, false});
    for (uint32_t field = 0; field < setup.schema.columns.size(); ++field) kept->forgive(field);
  }
  CellParser& parser = *kept;
  std::vector<Cell> room;
  parser.begin(nullptr, block);
  if (end > first + 1) block.words.reserve((end - first) * setup.schema.layout().fixed_words());
  for (size_t row = first; row < end; ++row) {
    if (parser.add(cells(row, room)) && setup.schema.has_weights_apart)
      block.words[block.starts.back() + Layout::kWeight] = std::bit_cast<uint32_t>(cells_.weight(row));
  }
  parser.end();
}

void FirstRows::fill_records(size_t first, size_t end, const ParseSetup& setup, Block& block) const {
  const size_t label_word = setup.schema.layout().label();
  const double origin = setup.schema.label().origin;
  const bool reads_labels = setup.purpose != Purpose::kPredict;
  block.reset({});
  block.words.reserve(records_.words(first, end));
  Buffer<char> padded;
  for (size_t row = first; row < end; ++row) {
    const Cell label = label_of(row);
    const std::optional<float> amount = Parser::to_stored(label.number, origin);
    if (reads_labels && setup.schema.label_is_numeric && std::isnan(label.number)) continue;
    if (reads_labels && !setup.schema.label_is_class && !amount) continue;
    records_.copy_to(block, row, setup);
    block.words[block.starts.back() + label_word] = std::bit_cast<uint32_t>(amount.value_or(0));
    if (!reads_labels || !setup.schema.label_is_class) continue;
    std::ranges::copy(label.text, scratch(padded, label.text.size()));
    block.open_labels.push_back(
        {block.starts.size() - 1, 0, Parser::label_key({padded.data(), padded.size()}), std::string(label.text)});
  }
  block.records.clear();
  for (const uint32_t start : block.starts) block.records.push_back(block.words.data() + start);
}

}  // namespace schuss
