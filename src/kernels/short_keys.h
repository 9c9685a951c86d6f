#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/pieces.h"

namespace schuss::kernels {

/// Keys codes and identifiers several at a time: the halves of (characters ^ seed) * factor, joined by exclusive or.
/// Lists in `others`, and counts, the pieces of more than eight characters, those with a point, and those of one to
/// five that start with no digit. The pieces must have no padding, and `keys` must lie in a Buffer, where up to seven
/// more are overwritten.
size_t key_short_pieces(const Pieces& pieces, uint64_t seed, uint64_t factor, uint64_t* keys, uint32_t* others);

}  // namespace schuss::kernels
