#pragma once

#include <cstdint>
#include <string>

#include "generator/random.h"
#include "generator/row_writer.h"

namespace schuss::bench {

// Each workload plants a model that does not depend on `random`, so another seed gives test rows.

// Advertising logs in the shape of Criteo's: 13 counts and 26 categories, some empty. The label is `click`.
void write_clicks(uint64_t rows, Random& random, RowWriter& out);

// Clicks on advertisements, in 12 categories. Each of the user's four interacts with each of the advertisement's four,
// through factors of rank 4.
void write_ads(uint64_t rows, Random& random, RowWriter& out);

// Documents as tf-idf vectors of unit length, with about 80 of 47,000 terms each, in two classes.
void write_sparse(uint64_t rows, Random& random, RowWriter& out);

// 28 correlated measurements on scales from 0.01 to 1000, in two classes. The label is `label`.
void write_dense(uint64_t rows, Random& random, RowWriter& out);

// 10 short decimals. The label `y` is linear in them, with unit noise.
void write_tall(uint64_t rows, Random& random, RowWriter& out);

// The model behind tall, in the shape of `schuss inspect --json`.
std::string tall_truth_json();

}  // namespace schuss::bench
