#pragma once

// Sizes and times as users type them. Each throws a UsageError that says what the option takes.

#include <cstdint>
#include <string_view>

namespace schuss {

uint64_t parse_bytes(std::string_view text);
double parse_seconds(std::string_view text);

}  // namespace schuss
