#pragma once

#include <cstddef>

namespace schuss {

/// The room that write_shortest() needs.
inline constexpr size_t kLongestNumber = 26;

/// Writes the fewest digits that read back as the same number, as fmt's {} does, and returns their end.
char* write_shortest(float value, char* out);
char* write_shortest(double value, char* out);

}  // namespace schuss
