#pragma once

#include "base/thread_pool.h"
#include "data/vocabulary.h"
#include "features/scales.h"
#include "features/survey.h"

namespace schuss {

enum class Scaling : uint8_t {
  kNone,
  kStandard,  ///< Mean 0 and variance 1, with wild values held back.
  kTight,     ///< Heavy tails are held back too.
};

/// For the numeric columns. A constant one gets the factor 0.
Scales fit_scales(const Schema& schema, const Survey& survey, Scaling scaling, ThreadPool& pool);

/// Adds the factors of the entries: by their size for LIBSVM and VW, and by their rarity for words.
void fit_entry_scales(const Schema& schema, const Vocabulary& vocabulary, const Survey& survey, Scales& scales);

/// Leaves out categories that give nearly every row a level of its own. Returns their columns.
std::vector<uint32_t> drop_identifiers(const Schema& schema, const Vocabulary& vocabulary, uint64_t rows,
                                       Scales& scales);

}  // namespace schuss
