#pragma once

#include "base/thread_pool.h"
#include "data/batch.h"
#include "optim/descent.h"

namespace schuss {

/// The rate with the least progressive loss on a sample, among rates a factor of about 3 apart.
/// A sample that is easy to fit favours ever higher rates, so `highest` bounds them.
double search_rate(DescentSettings settings, const Weights& start, size_t slots, const Batch& sample, double highest,
                   ThreadPool& pool);

/// Throws UsageError if the plain rule's L2 factor, 1 - rate * l2, is not positive.
void check_rate(const kernels::UpdateRule& rule);

}  // namespace schuss
