#include "formats/cell_parser.h"

#include <fmt/format.h>

#include <cmath>

#include "base/input_limits.h"
#include "base/text.h"
#include "formats/binding.h"
#include "formats/cells.h"
#include "formats/dates.h"

namespace schuss {
namespace {

constexpr Cell kNoCell;

}  // namespace

uint32_t ColumnFinder::search(const Schema& schema, size_t position, std::string_view name) {
  for (auto field = static_cast<uint32_t>(exact_.size()); field < schema.columns.size(); ++field) {
    exact_.emplace(schema.columns[field].name, field);
    const auto [entry, is_new] = folded_.emplace(folded_name(schema.columns[field].name), field);
    if (!is_new) entry->second = kAbsent;  // letter case or spacing alone tells them apart
  }
  uint32_t field = kAbsent;
  if (const auto found = exact_.find(std::string(name)); found != exact_.end()) {
    field = found->second;
  } else if (const auto like = folded_.find(folded_name(name)); like != folded_.end()) {
    field = like->second;
  }
  if (position == last_.size()) last_.emplace_back();
  if (position < last_.size()) last_[position] = {std::string(name), field};
  return field;
}

std::optional<double> number_in(const Cell& cell) {
  if (!std::isnan(cell.number)) return cell.number;
  const std::string_view text = trim(cell.text);
  return is_missing_number(text) ? std::optional<double>(NAN) : read_number_or_truth(text, '.');
}

std::string_view text_in(const Cell& cell, std::string& room) {
  if (!cell.text.empty() || std::isnan(cell.number)) return is_missing(trim(cell.text)) ? "" : trim(cell.text);
  room.clear();
  fmt::format_to(std::back_inserter(room), "{}", cell.number);
  return room;
}

CellParser::CellParser(const ParseSetup& setup)
    : Parser(setup),
      numbers_(setup.schema.with_role(Role::kNumber)),
      dates_(setup.schema.with_role(Role::kDate)),
      label_(setup.schema.with_role(Role::kLabel).front()),
      weight_(kAbsent),
      is_forgiven_(setup.schema.columns.size()),
      may_be_absent_(is_forgiven_),
      cells_(setup.schema.columns.size()),
      record_(layout_.fixed_words()),
      instants_(dates_.size()) {
  for (uint32_t field = 0; field < cells_.size(); ++field) {
    const Column& column = setup.schema.columns[field];
    if (column.role == Role::kCategory) categories_.push_back({field, field_seed(column.name)});
    if (column.role == Role::kText) texts_.push_back({field, field_seed(column.name)});
    if (column.role == Role::kWeight) weight_ = field;
  }
}

void CellParser::forgive(uint32_t field) {
  is_forgiven_[field] = may_be_absent_[field] = true;
  forgives_names_ = true;
}

void CellParser::begin(std::shared_ptr<const Source> source, Block& block) {
  begin_block({.source = std::move(source), .is_first = true, .index = rows_begun_++}, block);
}

bool CellParser::is_read(std::string_view name) {
  const uint32_t field = field_of(name);
  return field != kAbsent && setup_.schema.columns[field].role != Role::kIgnored;
}

bool CellParser::refuse(std::string column, std::string problem) {
  block_->bad_rows.push_back({block_->lines++, std::move(column), std::move(problem), block_->starts.size()});
  return false;
}

bool CellParser::refuse_in(uint32_t field, std::string problem) {
  return refuse(fmt::format("column {}", in_quotes(setup_.schema.columns[field].name)), std::move(problem));
}

bool CellParser::find_cells(Row row) {
  std::ranges::fill(cells_, &kNoCell);
  const Cell* unknown = nullptr;
  for (size_t i = 0; i < row.size(); ++i) {
    const uint32_t field = finder_.find(setup_.schema, i, row[i].name);
    if (field == kAbsent) {
      unknown = &row[i];
    } else if (std::exchange(cells_[field], &row[i]) != &kNoCell) {
      return refuse_in(field, "the row has it twice. Give it once");
    }
  }
  if (unknown == nullptr || (forgives_names_ && setup_.learns())) return true;
  const std::string column = fmt::format("column {}", in_quotes(unknown->name));
  if (setup_.learns()) return refuse(column, "the earlier rows had no such column. Correct its name, or leave it out");
  // A further column does no harm to a prediction, unless it is a known one misspelled.
  for (size_t field = 0; field < cells_.size(); ++field) {
    const Role role = setup_.schema.columns[field].role;
    const bool is_feature = role != Role::kIgnored && role != Role::kLabel && role != Role::kWeight;
    if (cells_[field] != &kNoCell || !is_feature || may_be_absent_[field]) continue;
    return refuse(column, fmt::format("the model has no such column, and the row lacks {}. Correct the name, or give "
                                      "that column as missing",
                                      in_quotes(setup_.schema.columns[field].name)));
  }
  return true;
}

bool CellParser::convert_number(uint32_t field, uint32_t& word) {
  const Column& column = setup_.schema.columns[field];
  const std::optional<double> value = number_in(*cells_[field]);
  std::optional<float> stored;
  if (value) stored = std::isnan(*value) ? NAN : to_stored(*value, column.origin);
  word = std::bit_cast<uint32_t>(stored.value_or(NAN));
  if (stored || is_forgiven_[field]) return true;
  return refuse_in(field, not_a_number(text_in(*cells_[field], spelling_), remedy_for(column)));
}

/// The weight too. A class comes later.
bool CellParser::convert_label(uint32_t* record) {
  const Cell& label = *cells_[label_];
  bool is_present = !std::isnan(label.number) || (is_forgiven_[label_] && !setup_.schema.label_is_numeric) ||
                    !(setup_.schema.label_is_numeric ? is_missing_number : is_missing)(trim(label.text));
  if (is_present && !setup_.schema.label_is_class) {
    if (!convert_number(label_, record[label_word_])) return false;
    is_present = !std::isnan(std::bit_cast<float>(record[label_word_]));
  }
  if (!is_present) {
    ++block_->unlabelled;
    ++block_->lines;
    return false;
  }
  if (weight_ == kAbsent || cells_[weight_] == &kNoCell) return true;
  if (!convert_number(weight_, record[Layout::kWeight])) return false;
  if (layout_.weight(record) >= 0) return true;
  return refuse_in(weight_, fmt::format("a weight must be 0 or more, not {}. Correct it",
                                        in_quotes(text_in(*cells_[weight_], spelling_))));
}

bool CellParser::convert_dates() {
  for (size_t j = 0; j < dates_.size(); ++j) {
    const Column& column = setup_.schema.columns[dates_[j]];
    const std::string_view text = text_in(*cells_[dates_[j]], spelling_);
    const std::optional<WrittenDate> date = read_date(text);
    std::optional<DateOrder> order = block_->source ? block_->source->date_order : std::nullopt;
    if (!order) order = column.date_order;
    if (!order && date && std::isnan(date->instant(order))) order = order_in_other_rows(dates_[j]);
    instants_[j] = date ? date->instant(order) : NAN;
    if (std::isnan(instants_[j]) && !is_missing_date(text) && !is_forgiven_[dates_[j]])
      return refuse_in(dates_[j], not_a_date(text, column.name, order));
  }
  return true;
}

bool CellParser::add(Row row) {
  if (!find_cells(row)) return false;
  uint32_t* record = record_.data();
  if (layout_.has_weight) record[Layout::kWeight] = std::bit_cast<uint32_t>(1.0F);
  record[label_word_] = 0;
  bool is_good = !reads_labels() || convert_label(record);
  uint32_t* word = record + layout_.first_number();
  for (const uint32_t field : numbers_) {
    const double value = cells_[field]->number - setup_.schema.columns[field].origin;
    *word = std::bit_cast<uint32_t>(static_cast<float>(value));
    if (!(std::abs(value) <= kLargestNumber)) is_good = is_good && convert_number(field, *word);
    ++word;
  }
  if (!is_good || !convert_dates()) return false;
  layout_.has_entries ? begin_record_with_words() : static_cast<void>(block_->add_record(record_.size()));
  std::ranges::copy(record_, block_->words.data() + block_->starts.back());
  add_tokens(block_->starts.back());
  if (reads_labels() && setup_.schema.label_is_class) {
    const Cell& label = *cells_[label_];
    const std::string_view text = is_forgiven_[label_] ? label.text : text_in(label, spelling_);
    set_class_on_line(block_->starts.size() - 1, padded(text), block_->lines);
  }
  ++block_->lines;
  return true;
}

std::string_view CellParser::padded(std::string_view text) {
  std::ranges::copy(text, scratch(padded_, text.size() + 1));
  return {padded_.data(), text.size()};
}

/// In three loops, so that no key waits for its copy and no look-up for the cache.
void CellParser::add_levels(uint32_t start) {
  size_t end = 0;
  for (Field& field : categories_) {
    const std::string_view text = text_in(*cells_[field.index], spelling_);
    if (padded_.size() <= end + text.size()) padded_.resize(2 * (end + text.size()) + 1);
    std::ranges::copy(text, &padded_[end]);
    field.text_end = end += text.size();
  }
  const auto text_of = [this](size_t j) {
    const size_t first = j > 0 ? categories_[j - 1].text_end : 0;
    return std::string_view(&padded_[first], categories_[j].text_end - first);
  };
  const Dictionary::View dictionary = setup_.vocabulary.dictionary();
  for (size_t j = 0; j < categories_.size(); ++j)
    dictionary.prefetch(categories_[j].key = key_of_any(categories_[j].key_of, text_of(j)));
  for (size_t j = 0; j < categories_.size(); ++j) {
    const size_t word = start + layout_.first_category() + j;
    resolve(
        categories_[j].index, {&categories_[j].key, 1}, [word](size_t) { return word; },
        [&](size_t) { return text_of(j); });
  }
}

void CellParser::add_tokens(uint32_t start) {
  add_levels(start);
  for (size_t j = 0; j < dates_.size(); ++j) set_dates(j, {&instants_[j], 1}, {&start, 1});
  if (!layout_.has_entries) return;
  for (const Field& field : texts_) add_words(field.index, field.seed, text_in(*cells_[field.index], spelling_));
  end_record_with_words();
}

}  // namespace schuss
