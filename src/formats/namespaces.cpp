#include "formats/namespaces.h"

#include <algorithm>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/packed_rows.h"

namespace schuss {

std::vector<std::string> namespaces_of(const std::deque<Chunk>& head) {
  std::vector<std::string> namespaces;
  const auto add = [&](std::string_view name) {
    if (namespaces.size() < kMostNamespaces && std::ranges::find(namespaces, name) == namespaces.end())
      namespaces.emplace_back(name);
  };
  for (const Chunk& chunk : head) {
    if (chunk.source->packed) std::ranges::for_each(chunk.source->packed->schema.namespaces, add);
    if (chunk.source->packed || chunk.source->format != Format::kVw) continue;
    const std::string_view lines = chunk.text();
    for (size_t bar = lines.find('|'); bar < lines.size(); bar = lines.find('|', bar + 1))
      add(lines.substr(bar + 1, lines.find_first_of(" \t\r\n:|", bar + 1) - bar - 1));
  }
  return namespaces;
}

std::vector<uint32_t> find_namespaces(std::span<const std::string> namespaces, std::string_view name) {
  name = trim(name);
  std::vector<uint32_t> found;
  std::vector<std::string> quoted;
  for (uint32_t i = 0; i < namespaces.size(); ++i) {
    if (name == ":" || namespaces[i] == name || (name.size() == 1 && namespaces[i].starts_with(name)))
      found.push_back(i);
    quoted.push_back(in_quotes(namespaces[i]));
  }
  if (found.empty()) {
    fail<UsageError>("--cross: the first rows have no namespace {}. Theirs are {}", in_quotes(name),
                     join(quoted, ", ", 30));
  }
  return found;
}

std::vector<std::string> crossed_namespaces(std::span<const std::string> namespaces,
                                            std::span<const std::string> crosses) {
  std::vector<bool> is_crossed(namespaces.size());
  for (const std::string& cross : crosses) {
    for (const std::string_view name : split(cross, ',')) {
      for (const uint32_t i : find_namespaces(namespaces, name)) is_crossed[i] = true;
    }
  }
  std::vector<std::string> crossed;
  for (size_t i = 0; i < namespaces.size(); ++i) {
    if (is_crossed[i]) crossed.push_back(namespaces[i]);
  }
  return crossed;
}

}  // namespace schuss
