#pragma once

#include <cstdint>

namespace schuss {

/// The bytes that this process can count on: the least of the machine's memory, its container's limit and half of
/// any limit on its address space.
uint64_t memory_limit();

}  // namespace schuss
