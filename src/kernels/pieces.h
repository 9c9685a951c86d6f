#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace schuss::kernels {

/// A choice among the pieces of a cut text, such as one column of some rows.
struct Pieces {
  const char* text;
  const int32_t* cuts;    ///< Shifting this pointer chooses the neighbours of the same picks.
  const uint32_t* picks;  ///< Piece i lies between cuts[picks[i]] and the next cut.
  size_t count;
  bool padded = false;

  std::string_view raw(size_t i) const {
    const int32_t* cut = cuts + picks[i];
    return {text + cut[0] + 1, static_cast<size_t>(cut[1] - cut[0] - 1)};
  }
  /// Without the white space and the quotes round it. A doubled quote inside stays doubled.
  std::string_view operator[](size_t i) const { return padded ? unwrap(raw(i)) : raw(i); }

  static constexpr std::string_view unwrap(std::string_view cell) {
    cell = trim(cell);
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') cell = trim(cell.substr(1, cell.size() - 2));
    return cell;
  }
};

}  // namespace schuss::kernels
