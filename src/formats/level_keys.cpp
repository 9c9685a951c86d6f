#include "formats/level_keys.h"

#include "kernels/short_keys.h"

namespace schuss {

void ColumnKeys::operator()(const kernels::Pieces& given, uint64_t* keys, uint32_t* room) {
  // Copies, which the compiler can keep in registers across the stores.
  const kernels::Pieces cells = given;
  const LevelKeys key_of = key_of_;
  if (cells.padded) {
    for (size_t r = 0; r < cells.count; ++r) keys[r] = key_of(cells[r]);
  } else if (calls_until_trial_ > 0) {
    --calls_until_trial_;
#pragma GCC unroll 2
    for (size_t r = 0; r < cells.count; ++r) keys[r] = key_of(cells.raw(r));
  } else {
    constexpr uint32_t kCallsBetweenTrials = 32;
    const size_t others = kernels::key_short_pieces(cells, key_of.seed(), kTokenFactor, keys, room);
    for (size_t i = 0; i < others; ++i) keys[room[i]] = key_of(cells.raw(room[i]));
    if (8 * others > cells.count) calls_until_trial_ = kCallsBetweenTrials;
  }
}

}  // namespace schuss
