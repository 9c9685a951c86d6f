#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/pieces.h"

namespace schuss::kernels {

/// Converts plain decimals (a minus sign, up to 15 digits, one `point`) several at a time, each rounded correctly to
/// a double. Writes value - origin, or NaN for an empty piece. Lists every other piece in `others`, for a general
/// parser, and returns their number. `values` must lie in a Buffer.
size_t parse_decimals(const Pieces& pieces, char point, double origin, float* values, uint32_t* others);

inline constexpr uint32_t kNoIndex = UINT32_MAX;

/// Converts whole numbers of up to seven digits without padding, and writes kNoIndex for what it leaves to a general
/// parser. `indices` must lie in a Buffer.
void parse_indices(const Pieces& pieces, uint32_t* indices);

}  // namespace schuss::kernels
