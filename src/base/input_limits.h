#pragma once

// Input and options past these limits are refused at once. docs/limits.md states them.

#include <cstddef>

namespace schuss {

// Input
inline constexpr size_t kLongestRecordBytes = size_t{64} << 20;
inline constexpr size_t kMostColumns = 1'000'000;
inline constexpr size_t kMostClasses = 10'000;
/// Of a class. Levels and words may be longer, and are shown cut to this.
inline constexpr size_t kLongestNameBytes = 256;
/// Records hold floats, and the difference of two numbers must fit in one too.
inline constexpr float kLargestNumber = 1e36F;

// Features
inline constexpr size_t kMostBits = 30;
inline constexpr size_t kMostKnots = 255;
inline constexpr size_t kMostWordsInToken = 8;
inline constexpr size_t kMostNamespaces = 256;
inline constexpr size_t kMostCrosses = 10'000;
inline constexpr size_t kMostCrossSides = 4;
inline constexpr size_t kMostCrossedInBatch = size_t{1} << 27;

// Models
inline constexpr size_t kMostWeights = size_t{1} << 30;
inline constexpr size_t kMostRank = 1000;
inline constexpr size_t kMostHiddenLayers = 16;
inline constexpr size_t kMostHiddenUnits = 16384;

// Runs
inline constexpr size_t kMostShards = 65536;
inline constexpr size_t kMostMerges = 1'000'000;
inline constexpr size_t kMostThreads = 1024;

}  // namespace schuss
