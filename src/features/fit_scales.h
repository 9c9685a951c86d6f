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
  kWords,     ///< The entries of LIBSVM or VW are counts of words, and are weighted as those of text are.
};

/// For the numeric columns. A constant one gets the factor 0.
Scales fit_scales(const Schema& schema, const Survey& survey, Scaling scaling, ThreadPool& pool);

/// Adds the factors of the entries: by their size for LIBSVM and VW, and by their rarity for words.
void fit_entry_scales(const Schema& schema, const Vocabulary& vocabulary, const Survey& survey, Scaling scaling,
                      Scales& scales);

/// Whether the rows of LIBSVM or VW look like documents: whole counts, and lengths that vary widely.
bool looks_like_words(const Schema& schema, const Survey& survey);

/// Leaves out categories that give nearly every row a level of its own. Returns their columns.
std::vector<uint32_t> drop_identifiers(const Schema& schema, const Vocabulary& vocabulary, uint64_t rows,
                                       Scales& scales);

}  // namespace schuss
