#include "formats/binding.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/fail.h"
#include "base/text.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

bool is_needed(Role role, Purpose purpose) {
  if (role == Role::kLabel) return purpose != Purpose::kPredict;
  if (role == Role::kWeight) return learns(purpose);
  return role != Role::kIgnored;
}

/// Letter case and the marks between words count only where they tell two names apart.
std::vector<uint32_t> find_names(const Schema& schema, const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, uint32_t> exact;
  for (uint32_t i = 0; i < names.size(); ++i) exact.emplace(names[i], i);
  std::vector<uint32_t> positions;
  for (const Column& column : schema.columns) {
    const auto found = exact.find(column.name);
    positions.push_back(found == exact.end() ? kAbsent : found->second);
    if (found != exact.end()) exact.erase(found);
  }
  for (const auto fold : {folded_spelling, folded_name}) {
    if (std::ranges::count(positions, kAbsent) == 0) break;
    std::unordered_map<std::string, uint32_t> folded;
    for (const auto& [name, position] : exact) {
      if (const auto [entry, is_new] = folded.emplace(fold(name), position); !is_new) entry->second = kAbsent;
    }
    for (size_t i = 0; i < positions.size() && !folded.empty(); ++i) {
      if (positions[i] != kAbsent) continue;
      if (const auto entry = folded.extract(fold(schema.columns[i].name))) positions[i] = entry.mapped();
      if (positions[i] != kAbsent) exact.erase(names[positions[i]]);
    }
  }
  return positions;
}

/// Without names, only the training data tells missing values at the end of the rows from separators left there.
size_t width_by_position(const Schema& schema, const Source& source) {
  const size_t filled = source.first_record.size();
  return std::clamp(schema.columns.size(), filled, filled + source.empty_last_cells);
}

std::vector<uint32_t> bind_positions(const Schema& schema, const Source& source, Purpose purpose) {
  const size_t width = width_by_position(schema, source);
  const bool lacks_label = purpose == Purpose::kPredict && width + 1 == schema.columns.size();
  if (width != schema.columns.size() && !lacks_label) {
    fail("{} has {} and no header with the expected names, so it needs the {} of the training data, in their order",
         printable(source.name), counted(width, "column"), counted(schema.columns.size(), "column"));
  }
  std::vector<uint32_t> positions;
  uint32_t next = 0;
  for (const Column& column : schema.columns)
    positions.push_back(lacks_label && column.role == Role::kLabel ? kAbsent : next++);
  return positions;
}

void check_all_are_used(const std::vector<std::string>& names, const std::vector<uint32_t>& positions,
                        const Source& source) {
  std::vector<bool> used(names.size());
  for (const uint32_t position : positions) {
    if (position != kAbsent) used[position] = true;
  }
  std::fill_n(used.begin(), std::min(index_columns(source), used.size()), true);
  if (const auto extra = std::ranges::find(used, false); extra != used.end()) {
    fail("{} has the column {}, which the earlier data lacks. Give all files the same columns", printable(source.name),
         in_quotes(names[static_cast<size_t>(extra - used.begin())]));
  }
}

/// Arrays come without the label and the weight, unless they have every column of the training data.
std::vector<uint32_t> bind_array_positions(const Schema& schema, const Source& source, size_t width, bool needs_label) {
  const auto is_target = [](const Column& column) {
    return column.role == Role::kLabel || column.role == Role::kWeight;
  };
  const size_t features = schema.columns.size() - static_cast<size_t>(std::ranges::count_if(schema.columns, is_target));
  const bool has_all = width == schema.columns.size() && !source.has_labels_apart;
  if (!has_all && (width != features || needs_label)) {
    fail("{} has {}, but {} are needed: those of the training data, in their order", printable(source.name),
         counted(width, "column"), with_commas(needs_label ? schema.columns.size() : features));
  }
  std::vector<uint32_t> positions;
  uint32_t next = 0;
  for (const Column& column : schema.columns) positions.push_back(has_all || !is_target(column) ? next++ : kAbsent);
  return positions;
}

Binding find_columns(const Schema& schema, const Source& source, Purpose purpose) {
  // Each chunk that is profiled comes here, so the usual cases build no table of names.
  if (!source.has_header && !schema.has_header)
    return {false, width_by_position(schema, source), bind_positions(schema, source, purpose)};
  if (source.has_header && std::ranges::equal(schema.columns, source.first_record, {}, &Column::name)) {
    Binding binding{true, schema.columns.size(), std::vector<uint32_t>(schema.columns.size())};
    std::iota(binding.positions.begin(), binding.positions.end(), 0);
    return binding;
  }
  const std::vector<std::string> names = column_names(source, true);
  const std::vector<uint32_t> found = find_names(schema, names);
  size_t named = 0;
  for (const uint32_t position : found) named += position != kAbsent && !source.first_record[position].empty() ? 1 : 0;
  // Where the first row alone leaves it open, the training data's own names and habit decide.
  const bool has_header = source.header_is_certain
                              ? source.has_header
                              : 2 * named >= names.size() || (schema.has_header && source.has_header && named > 0);
  const bool by_name = has_header && (schema.has_header || 2 * named >= names.size());
  Binding binding{has_header, by_name ? names.size() : width_by_position(schema, source),
                  by_name ? bind_names(schema, names, source, purpose) : bind_positions(schema, source, purpose)};
  if (by_name && learns(purpose)) check_all_are_used(names, binding.positions, source);
  return binding;
}

}  // namespace

size_t index_columns(const Source& source) {
  const auto is_unnamed = [](const std::string& name) {
    return name.empty() || name == "Unnamed: 0" || name.starts_with("Unnamed: 0.") || name == "...1";
  };
  return static_cast<size_t>(std::ranges::find_if_not(source.first_record, is_unnamed) - source.first_record.begin());
}

std::vector<std::string> column_names(const Source& source, bool has_header) {
  std::vector<std::string> names;
  std::unordered_map<std::string, size_t> uses;
  for (const std::string& cell : source.first_record) {
    const bool is_named = has_header || (source.has_labels_apart && &cell == &source.first_record.back());
    std::string name = !is_named ? "" : has_other_spelling(cell) ? usual_spelling(cell) : cell;
    if (name.empty()) name = fmt::format("c{}", names.size() + 1);
    for (size_t use = ++uses[name]; use > 1; use = ++uses[name]) name += fmt::format(".{}", use);
    names.push_back(std::move(name));
  }
  return names;
}

std::vector<uint32_t> bind_names(const Schema& schema, const std::vector<std::string>& names, const Source& source,
                                 Purpose purpose) {
  std::vector<uint32_t> positions = find_names(schema, names);
  std::vector<std::string> missing;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] == kAbsent && is_needed(schema.columns[i].role, purpose))
      missing.push_back(in_quotes(schema.columns[i].name));
  }
  if (!missing.empty()) {
    fail("{} lacks the column{} {}. Its columns are {}", printable(source.name), missing.size() > 1 ? "s" : "",
         join(missing, ", ", 8), printable(join(names, ", ", 12)));
  }
  return positions;
}

std::vector<uint32_t> bind_arrays(const Schema& schema, const Source& source, Purpose purpose) {
  const size_t width = source.first_record.size() - (source.has_labels_apart ? 1 : 0);
  const Purpose own_purpose = source.has_labels_apart ? Purpose::kPredict : purpose;
  std::vector<uint32_t> positions;
  std::vector<std::string> names = source.has_header ? column_names(source, true) : std::vector<std::string>();
  names.resize(std::min(names.size(), width));
  if (source.has_header && (schema.has_header || find_names(schema, names).front() != kAbsent)) {
    positions = bind_names(schema, names, source, own_purpose);
    if (learns(purpose)) check_all_are_used(names, positions, source);
  } else {
    positions = bind_array_positions(schema, source, width, own_purpose != Purpose::kPredict);
  }
  if (source.has_labels_apart) positions[schema.with_role(Role::kLabel).front()] = static_cast<uint32_t>(width);
  return positions;
}

Binding bind(const Schema& schema, const Source& source, Purpose purpose) {
  Binding binding = find_columns(schema, source, purpose);
  binding.header_fits_rows = binding.skips_header && binding.width > 1 && schema.number_fields().empty();
  // Where the table has features alone, all of them may be missing. Elsewhere a row without a label is left out anyway.
  const auto features = std::ranges::count_if(
      schema.columns, [](const Column& column) { return is_needed(column.role, Purpose::kPredict); });
  binding.skips_empty_rows = purpose == Purpose::kPredict && binding.width > static_cast<size_t>(features);
  return binding;
}

}  // namespace schuss
