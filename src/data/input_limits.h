#pragma once

// Input past these limits is refused at once. docs/input.md states them.

#include <cstddef>

namespace schuss {

inline constexpr size_t kLongestRecordBytes = size_t{64} << 20;
inline constexpr size_t kMostColumns = 1'000'000;
inline constexpr size_t kMostWordsInToken = 8;
inline constexpr size_t kMostNamespaces = 256;
inline constexpr size_t kMostCrosses = 10'000;
inline constexpr size_t kMostCrossedInBatch = size_t{1} << 27;
inline constexpr size_t kMostClasses = 10'000;
inline constexpr size_t kMostWeights = size_t{1} << 30;

/// Records hold floats, and the difference of two numbers must fit in one too.
inline constexpr float kLargestNumber = 1e36F;

}  // namespace schuss
