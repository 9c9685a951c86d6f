#pragma once

#include <cstdint>
#include <span>

#include "data/schema.h"

namespace schuss {

/// What a record from a stored file must keep to.
struct RecordCheck {
  Layout layout;
  size_t slots = SIZE_MAX;
  size_t label_codes = 0;  ///< The highest, or 0 where labels are amounts.

  /// Of the record at the start of `words`: its size. Throws Malformed unless a parser could have made it.
  size_t operator()(std::span<const uint32_t> words) const;
};

}  // namespace schuss
