#include "formats/inference.h"

#include <algorithm>

#include "base/fail.h"
#include "base/pipeline.h"
#include "base/text.h"
#include "formats/binding.h"
#include "formats/namespaces.h"
#include "formats/packed_rows.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

/// Calls assign(column, role, option) for each column that an option names. A name may hold commas itself.
void for_each_named_column(const Schema& schema, const Options& options, const auto& assign) {
  const auto assign_all = [&](std::string_view option, const std::vector<std::string>& lists, Role role) {
    for (const std::string& list : lists) {
      const bool is_one_name = std::ranges::find(schema.columns, list, &Column::name) != schema.columns.end();
      for (const std::string_view name : is_one_name ? std::vector<std::string_view>{list} : split(list, ',')) {
        assign(find_column(schema, option, std::string(name)), role, option);
      }
    }
  };
  if (options.label) assign(find_column(schema, "label", *options.label), Role::kLabel, "label");
  if (options.weight) assign(find_column(schema, "weight", *options.weight), Role::kWeight, "weight");
  assign_all("ignore", options.ignore, Role::kIgnored);
  assign_all("numeric", options.numeric, Role::kNumber);
  assign_all("categorical", options.categorical, Role::kCategory);
  assign_all("text", options.text, Role::kText);
  assign_all("date", options.date, Role::kDate);
}

bool names_columns(const Options& options) {
  return options.label || options.weight || !options.ignore.empty() || !options.numeric.empty() ||
         !options.categorical.empty() || !options.text.empty() || !options.date.empty();
}

const Source& first_source(const Input& input) {
  const auto first = std::ranges::find_if(
      input.head(), [](const Chunk& chunk) { return !chunk.slices.empty() || !trim(chunk.text()).empty(); });
  if (first == input.head().end()) fail("{} has no rows", input.name());
  return *first->source;
}

}  // namespace

size_t find_column(const Schema& schema, std::string_view option, const std::string& wanted) {
  const std::vector<Column>& columns = schema.columns;
  auto found = std::ranges::find(columns, wanted, &Column::name);
  for (const auto fold : {folded_spelling, folded_name}) {
    const auto is_like = [&, like = fold(wanted)](const Column& column) { return fold(column.name) == like; };
    if (found == columns.end() && std::ranges::count_if(columns, is_like) == 1)
      found = std::ranges::find_if(columns, is_like);
    if (to_number(wanted)) break;  // the position 12 is not the name 1.2
  }
  if (found != columns.end()) return static_cast<size_t>(found - columns.begin());
  if (const auto position = to_whole_number(wanted); position && *position >= 1 && *position <= columns.size())
    return *position - 1;
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(printable(column.name));
  fail<UsageError>("--{}: there is no column {}. The {} {}{}", option, in_quotes(wanted),
                   columns.size() == 1 ? "only column is" : "columns are", join(names, ", ", 30),
                   schema.has_header ? "" : ". If the first row names them, pass --header");
}

SchemaInference::SchemaInference(const Source& source, const Options& options, bool has_all_rows)
    : options_(options), has_all_rows_(has_all_rows), outline_(outline(source)), profile_(outline_) {}

SchemaInference::SchemaInference(const Input& input, const Options& options, ThreadPool& pool)
    : SchemaInference(first_source(input), options, input.head_is_everything()) {
  const std::deque<Chunk>& head = input.head();
  // A long input gets a quick look here. Its rows are checked again as they are read.
  const size_t rows = has_all_rows_ ? SIZE_MAX : std::clamp<size_t>(2000 / outline_.columns.size(), 4, 128);
  std::vector<Profile> parts(head.size(), profile_);
  parallel_for(pool, head.size(), [&](size_t i) { parts[i].add(outline_, head[i], rows, true); });
  for (const Profile& part : parts) profile_.merge(part);
  if (outline_.format == Format::kVw)
    outline_.namespaces = options.cross.empty() ? std::vector<std::string>()
                                                : crossed_namespaces(namespaces_of(input.head()), options.cross);
}

Schema SchemaInference::outline(const Source& source) {
  packed_ = source.packed;
  if (packed_) return adapt_packed(source);
  if (!source.encoding.empty() && !options_.encoding)
    notes_.push_back(fmt::format("Read the text as {}. --encoding names another.", source.encoding));
  if (source.format == Format::kCsv) return outline_table(source);
  if (names_columns(options_)) {
    fail<UsageError>(
        "{} is {} data, whose label comes first and which has no columns to name. Leave out --label and the "
        "other column options",
        printable(source.name), name_of(source.format));
  }
  return {.format = source.format, .columns = {{"label", Role::kLabel}}, .has_weights_apart = source.has_weights_apart};
}

Schema SchemaInference::outline_table(const Source& source) {
  if (source.first_record.empty()) fail("{} has no rows", printable(source.name));
  const auto is_label = [&](const std::string& cell) {
    return options_.label && !to_number(cell) && folded_spelling(cell) == folded_spelling(*options_.label);
  };
  Schema schema{.has_weights_apart = source.has_weights_apart};
  schema.has_header = source.has_header ||
                      (!options_.no_header && !source.has_arrays && std::ranges::any_of(source.first_record, is_label));
  for (std::string& name : column_names(source, schema.has_header))
    schema.columns.push_back({std::move(name), Role::kNumber});
  if (source.title_lines > 0)
    notes_.push_back(fmt::format("Left out {} above the table.", counted(source.title_lines, "line")));
  if (source.point == ',') notes_.emplace_back("Read commas in numbers as decimal marks.");

  is_given_.resize(schema.columns.size());
  if (source.has_labels_apart && options_.label) fail<UsageError>("the labels are given apart. Leave out --label");
  if (source.has_weights_apart && options_.weight) fail<UsageError>("the weights are given apart. Leave out --weight");
  if (source.has_labels_apart) {
    schema.columns.back().role = Role::kLabel;
    is_given_.back() = true;
  }
  for_each_named_column(schema, options_, [&](size_t column, Role role, std::string_view option) {
    if (is_given_[column] && schema.columns[column].role != role) {
      fail<UsageError>("--{}: {} is already given as {}", option, in_quotes(schema.columns[column].name),
                       name_of(schema.columns[column].role));
    }
    schema.columns[column].role = role;
    is_given_[column] = true;
  });
  if (!options_.label && !source.has_labels_apart) {
    if (schema.has_header || is_given_.back()) {
      fail<UsageError>("name the column to predict with --label. The columns are {}",
                       printable(join(column_names(source, schema.has_header), ", ", 30)));
    }
    schema.columns.back().role = Role::kLabel;
    is_given_.back() = true;
    notes_.push_back(fmt::format("The table has no header, so the label is its last column, {}. --label names another.",
                                 schema.columns.back().name));
  }
  if (schema.has_header) leave_out_indices(source, schema);
  return schema;
}

/// Of several unnamed columns, as under a cell that spans them, only the first is sure to be no feature.
void SchemaInference::leave_out_indices(const Source& source, Schema& schema) {
  unnamed_columns_ = index_columns(source);
  for (size_t i = 0; i < unnamed_columns_; ++i) {
    if (is_given_[i] || (i > 0 && source.first_record[i].empty())) continue;
    schema.columns[i].role = Role::kIgnored;
    is_given_[i] = true;
    notes_.push_back(fmt::format("Left out {}, which has no name, as an index. --numeric {} keeps it.",
                                 i == 0 ? "the first column" : fmt::format("column {}", i + 1), i + 1));
  }
}

Schema SchemaInference::adapt_packed(const Source& source) const {
  Schema schema = source.packed->schema;
  for_each_named_column(schema, options_, [&](size_t index, Role role, std::string_view option) {
    Column& column = schema.columns[index];
    if (role != column.role && (role != Role::kIgnored || column.role == Role::kLabel)) {
      fail<UsageError>("--{}: {} was packed with {} as {}. Pack it again with this option", option,
                       printable(source.name), in_quotes(column.name), name_of(column.role));
    }
    column.role = role;
  });
  if (options_.ngrams.value_or(schema.ngrams) != schema.ngrams) {
    fail<UsageError>("--ngrams: {} was packed with --ngrams {}. Pack it again with this option", printable(source.name),
                     schema.ngrams);
  }
  if (options_.loss) schema.label_is_class = takes_classes(*options_.loss);
  if (options_.classify) std::tie(schema.label_is_class, schema.label_is_numeric) = std::pair(true, false);
  return schema;
}

Schema SchemaInference::schema() const {
  Schema schema = outline_;
  for (size_t i = 0; i < schema.columns.size() && !packed_; ++i) {
    Column& column = schema.columns[i];
    if (column.role == Role::kLabel) {
      decide_label(schema, profile_[i]);
    } else if (!is_given_[i]) {
      column.role = i < unnamed_columns_ && profile_[i].filled() == 0 ? Role::kIgnored : profile_[i].role();
    }
    if (column.role == Role::kNumber || (column.role == Role::kLabel && !schema.label_is_class))
      column.origin = profile_[i].origin();
  }
  if (packed_) return schema;
  decide_dates(schema);
  schema.ngrams = static_cast<uint32_t>(options_.ngrams.value_or(1));
  return schema;
}

void SchemaInference::decide_dates(Schema& schema) const {
  const std::vector<uint32_t> dates = schema.with_role(Role::kDate);
  // One table has one habit, so a column that shows no order takes that of another.
  std::optional<DateOrder> habit;
  for (const uint32_t i : dates) habit = habit ? habit : profile_[i].date_order();
  for (const uint32_t i : dates) {
    Column& column = schema.columns[i];
    const std::optional<DateOrder> own = options_.date_order ? options_.date_order : profile_[i].date_order();
    column.date_order = own ? own : habit;
    column.origin = profile_[i].date_origin(column.date_order);
  }
}

void SchemaInference::decide_label(Schema& schema, const ColumnProfile& profile) const {
  if (options_.loss || options_.classify) {
    schema.label_is_class = takes_classes(options_.loss.value_or(Loss::kSoftmax));
    schema.label_is_numeric = !schema.label_is_class;
    return;
  }
  // Words among many different numbers are mistakes, however common.
  schema.label_is_numeric = profile.is_numeric() || profile.distinct_numbers() == ColumnProfile::kFew;
  const bool is_constant = has_all_rows_ && profile.distinct_numbers() == 1;
  const bool wants_classes = options_.positive || !options_.class_weight.empty();
  schema.label_is_class =
      !schema.label_is_numeric || wants_classes || (profile.distinct_numbers() <= 2 && !is_constant);
  if (profile.filled() == 0) schema.label_is_numeric = false;
}

unsigned SchemaInference::bits(const Schema& schema) const {
  if (options_.bits) return static_cast<unsigned>(*options_.bits);
  if (packed_) return packed_->vocabulary.bits();
  const ColumnProfile& label = profile_[schema.with_role(Role::kLabel).front()];
  return usual_bits(options_, schema.label_is_class ? label.distinct_words() + label.distinct_numbers() : 1);
}

unsigned usual_bits(const Options& options, size_t classes) {
  constexpr unsigned kUsualBits = 22;
  size_t floats = classes <= 2 ? 1 : classes;  // for each slot
  if (model_kind(options) == ModelKind::kFm) floats *= 16 * (factor_rank(options) / 8 + 1);
  if (model_kind(options) == ModelKind::kMlp) floats = 2 * hidden_layers(options).front();
  return floats == 1 ? kUsualBits
                     : kUsualBits + 2 - static_cast<unsigned>(std::bit_width(std::clamp<size_t>(floats, 8, 512) - 1));
}

void check_named_columns(const Schema& schema, const Options& options) {
  for_each_named_column(schema, options, [&](size_t index, Role role, std::string_view option) {
    const Column& column = schema.columns[index];
    if (role != column.role)
      fail<UsageError>("--{}: the model has {} as {}", option, in_quotes(column.name), name_of(column.role));
  });
}

std::vector<std::string> SchemaInference::notes(const Schema& schema) const {
  if (options_.ngrams && schema.with_role(Role::kText).empty())
    fail<UsageError>("--ngrams is for the text columns of a table, and this data has none. Name them with --text");
  if (options_.date_order && (packed_ || schema.with_role(Role::kDate).empty()))
    fail<UsageError>("--date-order is for dates that are written as text, and this data has none. --date names them");
  std::vector<std::string> notes = notes_;
  for (size_t i = 0; i < is_given_.size(); ++i) {
    if (is_given_[i]) continue;
    if (std::optional<std::string> doubt = profile_[i].doubt(schema.columns[i])) notes.push_back(std::move(*doubt));
  }
  return notes;
}

void SchemaInference::replace_profile(Profile profile) {
  profile_ = std::move(profile);
  has_all_rows_ = true;
}

bool SchemaInference::profile_all_rows(Input& input, ThreadPool& pool) {
  if (!may_learn_more() || !input.can_rewind()) return false;
  input.rewind();
  Profile profile = profile_of(input, outline_, pool);
  if (!input.can_rewind()) return false;  // a pipe that has outgrown its copy
  replace_profile(std::move(profile));
  input.rewind();
  return true;
}

std::optional<Profile> spot_check(const Schema& outline, const Chunk& chunk) {
  // A check takes a whole row, so wide rows get fewer.
  const uint64_t every = (chunk.index < 256 ? 4 : 32) * std::max<size_t>(1, outline.columns.size() / 2000);
  if (chunk.index % every != 0) return std::nullopt;
  Profile profile(outline);
  profile.add(outline, chunk, std::max<size_t>(1, 2000 / outline.columns.size()), false);
  return profile;
}

Profile profile_of(Input& input, const Schema& outline, ThreadPool& pool) {
  Profile profile(outline);
  std::vector<Chunk> chunks(pool.size());
  std::vector<Profile> parts(pipeline_depth(pool), profile);
  Pipeline{.fetch = [&](Ticket ticket) { return input.next(chunks[ticket.worker]); },
           .transform =
               [&](Ticket ticket) {
                 parts[ticket.slot] = Profile(outline);
                 parts[ticket.slot].add(outline, chunks[ticket.worker], SIZE_MAX, true);
               },
           .consume = [&](Ticket ticket) { profile.merge(parts[ticket.slot]); },
           .depth = parts.size()}
      .run(pool);
  return profile;
}

}  // namespace schuss
