// At zero, factors and hidden units have no gradient, or all have the same one. So they start at random.
// Not all need to: a feature at zero gets its direction from those that share its rows. That leaves the slots of rare
// features, and of those that never occur, at zero.

#pragma once

#include <functional>

#include "model/weights.h"

namespace schuss {

/// Sets the weight at this place in a feature's floats, which are followed by the optimiser's state, if any.
using SetWeight = std::function<void(float* weight, float value)>;

/// Gives random values to the dense block's factors and hidden units, where they are zero.
void randomise_dense(const Shape& shape, uint64_t seed, float* dense, const SetWeight& set);
/// The same for the slots of these rows. A slot's values do not depend on which other slots get theirs.
void randomise_slots(const Shape& shape, uint64_t seed, const kernels::Rows& rows, kernels::Table<float> table,
                     const SetWeight& set);

inline void set_plainly(float* weight, float value) { *weight = value; }

}  // namespace schuss
