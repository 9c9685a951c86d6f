#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input.h"

namespace schuss {

/// Those in the head of an input, up to kMostNamespaces. Only VW's format has any.
std::vector<std::string> namespaces_of(const std::deque<Chunk>& head);

/// The positions of those that one name in --cross stands for: the namespace of that name, or as in VW all that start
/// with a single letter, or all for a colon. Throws UsageError if there is none.
std::vector<uint32_t> find_namespaces(std::span<const std::string> namespaces, std::string_view name);

/// Those that any of the crosses names, in their order.
std::vector<std::string> crossed_namespaces(std::span<const std::string> namespaces,
                                            std::span<const std::string> crosses);

}  // namespace schuss
