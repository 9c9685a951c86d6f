#pragma once

#include "base/thread_pool.h"
#include "data/vocabulary.h"
#include "features/scales.h"
#include "features/survey.h"

namespace schuss {

/// Adds the knots and the crosses that the options ask for to scales that are fitted. The crosses get their slots from
/// the vocabulary. `is_final` says that it has seen all rows, which a stream's has not.
void extend_features(const Options& options, const Schema& schema, const Survey& survey, bool is_final,
                     Vocabulary& vocabulary, Scales& scales, ThreadPool& pool);

/// The points of a number's curve. Fewer than two for a constant.
std::vector<float> curve_points(const Layout& layout, const Survey& survey, const Scales& scales, size_t number,
                                size_t knots);

}  // namespace schuss
