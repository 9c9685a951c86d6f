#pragma once

#include <cstdint>

#include "generator/random.h"
#include "generator/row_writer.h"

namespace schuss::bench {

// Shapes that the main workloads leave out. Each plants a model as those do, and its label is `label`.

// 5,000 short decimals, in two classes.
void write_wide(uint64_t rows, Random& random, RowWriter& out);

// 20 short decimals round the centre of one of 1,000 classes.
void write_classes(uint64_t rows, Random& random, RowWriter& out);

// One quoted cell of about 200 words, with capitals, commas, quotes and line breaks, in two classes.
void write_prose(uint64_t rows, Random& random, RowWriter& out);

// 20 measurements on scales from 1e-9 to 1e9, in two classes: as %.17g, as numpy.savetxt's %.18e, and as %g.
void write_digits(uint64_t rows, Random& random, RowWriter& out);
void write_savetxt(uint64_t rows, Random& random, RowWriter& out);
void write_exponents(uint64_t rows, Random& random, RowWriter& out);

}  // namespace schuss::bench
