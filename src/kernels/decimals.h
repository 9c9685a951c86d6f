#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/pieces.h"

namespace schuss::kernels {

/// Converts decimals (a minus sign, up to 24 digits and a `point`, an exponent) several at a time. Writes the float
/// nearest to value - origin, as if the value were first rounded correctly to a double, or NaN for an empty piece.
/// Lists every other piece in `others`, for a general parser, and returns their number. So it does with extreme values,
/// and with the few that are too close to halfway between two floats. `values` must lie in a Buffer.
size_t parse_decimals(const Pieces& pieces, char point, double origin, float* values, uint32_t* others);

inline constexpr uint32_t kNoIndex = UINT32_MAX;

/// Converts whole numbers of up to seven digits without padding or a zero in front, and writes kNoIndex for what it
/// leaves to a general parser. `indices` must lie in a Buffer.
void parse_indices(const Pieces& pieces, uint32_t* indices);

}  // namespace schuss::kernels
