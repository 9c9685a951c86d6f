#include "server/feedback.h"

#include <cmath>
#include <unordered_set>

#include "base/fail.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/binding.h"
#include "report/json.h"

namespace schuss::server {
namespace {

constexpr uint64_t kIdSeed = 1;  // keeps ids apart from idempotency keys

/// The columns that feedback fills.
struct TargetNames {
  std::string label;
  std::optional<std::string> weight;
};

TargetNames target_names(const Stream& stream) {
  const Schema* schema = stream.schema();
  if (schema == nullptr) return {stream.options().label.value_or("label"), stream.options().weight};
  const std::vector<uint32_t> weights = schema->with_role(Role::kWeight);
  return {schema->label().name, weights.empty() ? std::nullopt : std::optional(schema->columns[weights[0]].name)};
}

struct Item {
  std::string_view id;
  const Cell* label = nullptr;
  const Cell* weight = nullptr;
};

Item item_of(Row row, const TargetNames& names) {
  Item item;
  for (const Cell& cell : row) {
    if (cell.name == "id") {
      item.id = cell.text;
    } else if (cell.name == "label" || cell.name == names.label) {
      item.label = &cell;
    } else if (names.weight && (cell.name == "weight" || cell.name == names.weight)) {
      item.weight = &cell;
    } else {
      fail<BadInput>(R"(feedback takes "id" and "label"{}, and not {})", names.weight ? R"( and "weight")" : "",
                     in_quotes(cell.name));
    }
  }
  if (item.id.empty() || item.label == nullptr)
    fail<BadInput>(R"(feedback needs the prediction's "id" and its "label")");
  return item;
}

void append_cell(std::string_view name, const Cell& cell, std::string& text) {
  if (!text.ends_with('{')) text += ',';
  text.append(json_string(name)).append(":");
  text += std::isnan(cell.number) ? json_string(cell.text) : std::string(cell.text);
}

}  // namespace

Feedback join_feedback(std::span<const Row> items, DurableStream& durable, PendingRows& pending, double now) {
  const Stream& stream = durable.stream();
  const TargetNames names = target_names(stream);
  // A prediction passes over columns that the model lacks, and so must the learning from it.
  const Schema* settled =
      stream.rows_wanted() == 0 && stream.schema()->format == Format::kCsv ? stream.schema() : nullptr;
  ColumnFinder finder;
  Feedback feedback;
  std::unordered_set<uint64_t> seen;
  for (const Row row : items) {
    const Item item = item_of(row, names);
    const UsedKey key{hash_bytes(item.id, kIdSeed), hash_bytes(item.label->text), 1};
    if (!seen.insert(key.key).second) fail<BadInput>("the id {} comes twice. Give it once", in_quotes(item.id));
    if (const UsedKey* used = durable.keys().find(key.key)) {
      if (used->contents != key.contents)
        throw Refused(409, fmt::format("the prediction {} has had another label already", in_quotes(item.id)));
      ++feedback.duplicates;
      continue;
    }
    std::string& text = feedback.rows += feedback.ids.empty() ? "{" : ",{";
    size_t position = 0;
    const auto add = [&](const Cell& cell) {
      const auto is_named = [&](const std::string& name) { return lower_case(name) == lower_case(cell.name); };
      const bool is_known = settled == nullptr || finder.find(*settled, position++, cell.name) != kAbsent;
      const bool is_replaced = is_named(names.label) || (item.weight != nullptr && is_named(names.weight.value_or("")));
      if (is_known && !is_replaced) append_cell(cell.name, cell, text);
    };
    if (const std::scoped_lock lock(durable.mutex()); !pending.find(item.id, now, add)) {
      throw Refused(404,
                    fmt::format("no prediction waits under the id {}. It is wrong, from before the server's start, "
                                "or has outlived --feedback-window or --feedback-memory",
                                in_quotes(item.id)));
    }
    if (item.weight != nullptr) append_cell(names.weight.value_or(""), *item.weight, text);
    append_cell(names.label, *item.label, text);
    text += '}';
    feedback.keys.push_back(key);
    feedback.ids.emplace_back(item.id);
  }
  feedback.rows += "]}";
  return feedback;
}

}  // namespace schuss::server
