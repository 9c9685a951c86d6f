#pragma once

#include <cstdint>
#include <string_view>

namespace schuss {

/// XXH3, 64 bits.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

}  // namespace schuss
