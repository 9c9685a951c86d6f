#include "train/feature_names.h"

#include <fmt/core.h>

namespace schuss {

std::vector<std::string> dense_names(const ModelData& model) {
  std::vector<std::string> names = model.schema.number_names();
  for (const uint32_t number : model.scales.indicators) names.push_back(names[number] + "=(missing)");
  return names;
}

std::string token_name(const Schema& schema, uint32_t field, std::string_view text) {
  if (schema.format != Format::kCsv) return std::string(text);
  const Column& column = schema.columns[field];
  if (column.role == Role::kDate) return fmt::format("{}.{}", column.name, text);
  return fmt::format("{}{}{}", column.name, column.role == Role::kText ? ':' : '=', text.empty() ? "(missing)" : text);
}

std::string slot_name(const ModelData& model, size_t slot) {
  const Vocabulary& vocabulary = *model.vocabulary;
  if (slot < vocabulary.first_named()) return slot > 0 ? std::to_string(slot - 1) : "";
  const size_t index = slot - vocabulary.first_named();
  if (index >= vocabulary.names().size()) return "";
  return token_name(model.schema, vocabulary.names().field(index), vocabulary.names().text(index));
}

}  // namespace schuss
