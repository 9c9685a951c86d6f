#include "online/first_rows.h"

#include <cmath>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/binding.h"
#include "formats/cells.h"
#include "formats/inference.h"
#include "formats/json_lines.h"
#include "formats/namespaces.h"
#include "formats/table_cells.h"
#include "online/joined_blocks.h"

namespace schuss {
namespace {

// Rows and cells rather than bytes, so that the spelling of a file does not change the model.
constexpr size_t kMostFirstRows = 4096;
constexpr size_t kMostFirstCells = size_t{1} << 20;

}  // namespace

size_t FirstRows::most_rows(size_t columns) {
  return std::min(kMostFirstRows, kMostFirstCells / std::max<size_t>(1, columns) + 1);
}

std::optional<size_t> FirstRows::end() const {
  const auto full = std::ranges::lower_bound(totals_, kMostFirstCells, {}, &Totals::size);
  const size_t rows = std::min(kMostFirstRows, static_cast<size_t>(full - totals_.begin()) + 1);
  return rows <= size() ? std::optional(rows) : std::nullopt;
}

size_t FirstRows::rows_wanted() const { return kMostFirstRows - std::min(size(), kMostFirstRows); }

void FirstRows::begin(const Source& source) {
  columns_.own_label.reset();
  const SchemaInference inference(source, options_, false);
  const auto with_weights = [&](Schema schema) {
    schema.has_weights_apart = schema.has_weights_apart || (takes_weights_ && !schema.layout().has_weight);
    return schema;
  };
  columns_.outline = with_weights(inference.outline());
  if (source.has_labels_apart && source.format == Format::kCsv) columns_.own_label = columns_.outline.label().name;
  columns_.label = columns_.outline.with_role(Role::kLabel).front();
  columns_.source = {.name = source.name,
                     .format = source.format,
                     .encoding = source.encoding,
                     .point = source.point,
                     .title_lines = source.title_lines,
                     .first_record = source.first_record,
                     .has_header = source.has_header,
                     .has_arrays = source.has_arrays};
  columns_.packed.reset();
  if (source.packed) columns_.packed = {with_weights(inference.schema()), inference.bits(inference.schema())};
  columns_.keeps_records = source.packed || source.format != Format::kCsv;
  finder_ = {};
}

void FirstRows::restore() {
  expect_well_formed(totals_.size() == size() && records_.size() == (columns_.keeps_records ? size() : 0));
  if (size() == 0) return;
  auto& [source, packed, outline, label, own_label, keeps_records] = columns_;
  outline.check();
  label = outline.with_role(Role::kLabel).front();
  cells_.check(outline.columns.size());
  if (packed) packed->schema.check();
  records_.check(packed ? packed->schema : outline);
  expect_well_formed(source.format == outline.format && keeps_records == (packed || outline.format != Format::kCsv));
  expect_well_formed(!packed || (packed->bits <= kMostBits && packed->schema.format == outline.format));
  expect_well_formed(keeps_records || source.first_record.size() == outline.columns.size());
  for (size_t row = 0; row < size(); ++row) {
    const uint64_t columns = totals_[row].columns;
    expect_well_formed(columns <= totals_[std::min(row + 1, size() - 1)].columns && columns <= outline.columns.size());
    expect_well_formed(label < columns && cells_.weight(row) >= 0 && std::isfinite(cells_.weight(row)));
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
  if (columns_.keeps_records)
    fail("the earlier rows were {} data, so these must be too", name_of(columns_.outline.format));
  bool has_label = false;
  for (size_t i = 0; i < row.size() && !has_label; ++i)
    has_label = finder_.find(columns_.outline, i, row[i].name) == columns_.label && !text_in(row[i], spelling_).empty();
  if (!has_label) return;
  for (size_t i = 0; i < row.size(); ++i) {
    uint32_t column = finder_.find(columns_.outline, i, row[i].name);
    if (column == kAbsent) {
      if (end() || columns_.outline.columns.size() == kMostColumns) continue;
      column = static_cast<uint32_t>(columns_.outline.columns.size());
      columns_.outline.columns.push_back({std::string(row[i].name), Role::kNumber});
      columns_.source.first_record.emplace_back(row[i].name);
      finder_.forget_order();
    }
    const std::string_view text = column == columns_.label ? text_in(row[i], spelling_) : trim(row[i].text);
    cells_.add(column, std::isnan(row[i].number) ? to_number(text).value_or(NAN) : row[i].number, text);
  }
  end_row();
}

void FirstRows::add(std::span<const Chunk> chunks) {
  while (!chunks.empty()) {
    size_t count = 1;
    if (!chunks.front().slices.empty() || !trim(chunks.front().text()).empty()) {
      while (count < chunks.size() && chunks[count].source == chunks.front().source) ++count;
      add_of_one_source(chunks.first(count));
    }
    chunks = chunks.subspan(count);
  }
}

void FirstRows::add_of_one_source(std::span<const Chunk> chunks) {
  const Source& source = *chunks.front().source;
  if (size() == 0) {
    begin(source);
    if (columns_.outline.format == Format::kVw && !options_.cross.empty() && !columns_.packed)
      columns_.outline.namespaces = crossed_namespaces(namespaces_of({chunks.front()}), options_.cross);
  }
  if (source.packed && !columns_.keeps_records)
    fail("{} is packed, and a stream cannot start with both packed rows and others", printable(source.name));
  if (source.format != columns_.outline.format) {
    fail<BadInput>("{} looks like {} data, but {} data is needed here", printable(source.name), name_of(source.format),
                   name_of(columns_.outline.format));
  }
  if (!columns_.keeps_records && !source.is_json) return add_table(chunks);
  for (const Chunk& chunk : chunks)
    columns_.keeps_records ? add_records(chunk)
                           : for_each_json_row(chunk.text(), SIZE_MAX, [&](Row row) { add_named(row); });
}

void FirstRows::add_table(std::span<const Chunk> chunks) {
  size_t bytes = 0;
  size_t lines = 0;
  for (const Chunk& chunk : chunks) {
    bytes += chunk.text().size();
    lines += static_cast<size_t>(std::ranges::count(chunk.text(), '\n'));
  }
  if (size() == 0) cells_.reserve(std::min(bytes, lines * columns_.outline.columns.size()), bytes);
  for_each_table_row(columns_.outline, chunks, [&](const TableRow& row) {
    for (uint32_t column = 0; column < row.cells.size(); ++column) {
      if (columns_.outline.columns[column].role != Role::kIgnored)
        cells_.add(column, row.cells[column].number, row.cells[column].text, row.types[column]);
    }
    end_row(row.weight);
  });
}

void FirstRows::add_records(const Chunk& chunk) {
  Schema schema = columns_.packed ? columns_.packed->schema : columns_.outline;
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
    cells_.add(columns_.label, read_number(label.text, '.').value_or(NAN), label.text);
    end_row();
  }
}

void FirstRows::end_row(float weight) {
  constexpr size_t kBytesInCell = 16;
  cells_.end_row(weight);
  Totals totals{columns_.outline.columns.size(), totals_.empty() ? 0 : totals_.back().size};
  totals.size += columns_.keeps_records ? records_.words(size() - 1) / 2 : totals.columns;
  cells_.for_each(size() - 1, [&](uint32_t, const Cell& cell, CellType) {
    totals.size += std::isnan(cell.number) ? cell.text.size() / kBytesInCell : 0;
  });
  totals_.push_back(totals);
}

void FirstRows::truncate(size_t rows) {
  cells_.truncate(rows);
  records_.truncate(rows);
  totals_.resize(rows);
  if (rows == 0 || totals_.back().columns == columns_.outline.columns.size()) return;
  columns_.outline.columns.resize(totals_.back().columns);
  columns_.source.first_record.resize(totals_.back().columns);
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
    if (columns_.keeps_records) records_.add(records, row);
    end_row(cells.weight(row));
    totals_.back().columns = totals[row].columns;
  }
}

Cell FirstRows::label_of(size_t row) const {
  Cell label;
  cells_.for_each(row, [&](uint32_t column, const Cell& cell, CellType) {
    if (column == columns_.label) label = cell;
  });
  return label;
}

Row FirstRows::cells(size_t row, std::vector<Cell>& room) const {
  if (room.size() < cells_.width(row)) room.resize(cells_.width(row));
  Cell* next = room.data();
  cells_.for_each(row, [&](uint32_t column, const Cell& cell, CellType) {
    next->name = columns_.outline.columns[column].name;
    next->number = cell.number;
    (next++)->text = cell.text;
  });
  return {room.data(), next};
}

void FirstRows::fill(size_t first, size_t end, const ParseSetup& setup, std::optional<CellParser>& kept,
                     Block& block) const {
  if (columns_.keeps_records) return fill_records(first, end, setup, block);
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
  point_to_records(block);
}

}  // namespace schuss
