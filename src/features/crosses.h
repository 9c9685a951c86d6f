#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "data/batch.h"
#include "data/schema.h"
#include "kernels/columns.h"

namespace schuss {

/// What a cross multiplies. In each row it has some terms, each a token and a value.
struct CrossSide {
  enum class Kind : uint8_t {
    kCategory,   ///< The slot of its level, with the value 1.
    kNumber,     ///< Its scaled value. With `points`, the two round it instead, each valued by how near it is.
    kNamespace,  ///< Its features.
  };

  Kind kind = Kind::kCategory;
  uint32_t index = 0;  ///< Among the record's parts of that kind.
  std::vector<float> points;
  uint32_t codes = 1;  ///< How many different terms a grid tells apart.

  /// Sides of one kind differ in their seed, so that equal tokens in two of them do not hash alike.
  uint32_t hash(uint32_t token) const {
    return static_cast<uint32_t>(mix(uint64_t{index * 4 + static_cast<uint32_t>(kind)} << 32 | token) >> 32);
  }
  void serialize(auto& archive) { archive(kind, index, points, codes); }
};

/// A feature for each choice of one term from each side. Its value is the product of theirs.
struct Cross {
  std::vector<uint32_t> sides;
  /// A grid has a slot for each choice of codes. Otherwise the sum of the terms' hashes picks a slot.
  bool is_grid = false;
  uint32_t first = 0;
  uint32_t slots = 0;  ///< A power of two unless it is a grid.

  /// Each pair then counts once, in either order.
  bool is_square() const { return sides.size() == 2 && sides[0] == sides[1]; }
  void serialize(auto& archive) { archive(sides, is_grid, first, slots); }
};

/// The crosses of a model. They are made whenever a batch is, and records hold nothing of them.
struct Crosses {
  std::vector<CrossSide> sides;
  std::vector<Cross> list;
  /// By slot: the number of a level within its column, from 1. Levels that it lacks have the code 0.
  Buffer<uint32_t> level_codes;

  bool empty() const { return list.empty(); }
  uint32_t code(const CrossSide& side, uint32_t token) const {
    if (side.kind != CrossSide::Kind::kCategory) return token;
    return token < level_codes.size() && level_codes[token] < side.codes ? level_codes[token] : 0;
  }
  /// For one token of each side.
  uint32_t slot(const Cross& cross, std::span<const uint32_t> tokens) const;
  /// The features that they add to this record's row.
  size_t count(const Layout& layout, const uint32_t* record) const;
  /// Adds them to the end of each row of a batch that was made from these records, and is scaled.
  void append(const Layout& layout, kernels::Records records, Batch& batch) const;

  /// Throws Malformed unless stored crosses suit the layout and the table.
  void check(const Layout& layout, size_t table_slots) const;
  void serialize(auto& archive) { archive(sides, list, level_codes); }
};

}  // namespace schuss
