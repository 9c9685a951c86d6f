// Users' arrays have no padding, so these are of exact size, where a sanitizer sees any read beyond them.

#include "schuss/arrays.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "instruction_sets.h"
#include "schuss/predictor.h"

namespace schuss::test {
namespace {

/// Whole numbers, a third of them 0, and a label. The same rows as CSV, LIBSVM and arrays.
struct SameRows {
  std::string csv;
  std::string libsvm;
  std::vector<double> by_rows;
  std::vector<float> by_columns;
  std::vector<double> labels;
  std::vector<int32_t> starts{0};
  std::vector<int32_t> indices;
  std::vector<double> values;

  SameRows(size_t rows, size_t columns) : by_rows(rows * columns), by_columns(rows * columns), labels(rows) {
    Random random(rows, columns);
    for (size_t r = 0; r < rows; ++r) {
      std::string pairs;
      for (size_t j = 0; j < columns; ++j) {
        const uint32_t value = random.below(3) == 0 ? 0 : random.below(90);
        by_rows[r * columns + j] = by_columns[j * rows + r] = static_cast<float>(value);
        labels[r] += value * static_cast<double>(j % 3 + 1);
        csv += fmt::format("{},", value);
        if (value == 0) continue;
        pairs += fmt::format(" {}:{}", j, value);
        indices.push_back(static_cast<int32_t>(j));
        values.push_back(value);
      }
      csv += fmt::format("{}\n", labels[r]);
      libsvm += fmt::format("{}{}\n", labels[r], pairs);
      starts.push_back(static_cast<int32_t>(indices.size()));
    }
    indices.shrink_to_fit();
    values.shrink_to_fit();
  }

  Targets targets() const { return {.labels = Matrix::of(labels.data(), labels.size())}; }
  Data sparse() const {
    const auto column_of = [](const std::vector<int32_t>& items) {
      return Matrix{items.data(), NumberType::kInt32, items.size(), 1, 4, 4};
    };
    return sparse_data({column_of(starts), column_of(indices), Matrix::of(values.data(), values.size())}, targets());
  }
};

void expect_same_model(const Data& arrays, const Data& text) {
  Options options{.rate = 0.1, .passes = 1};
  options.memory = 64 << 20;  // without optimisation, even untouched room for rows takes time
  const Model of_text = train(text, options).model;
  const std::vector<double> expected = Predictor(of_text).predict(text);
  EXPECT_THAT(Predictor(of_text).predict(arrays), testing::Pointwise(testing::DoubleNear(1e-3), expected));
  EXPECT_THAT(Predictor(train(arrays, options).model).predict(arrays),
              testing::Pointwise(testing::DoubleNear(1e-2), expected));
}

SUITE_ON_EACH_INSTRUCTION_SET(Arrays);

TEST_P(Arrays, GiveTheModelOfTheirText) {
  for (const size_t columns : {2, 7, 8, 9, 21}) {
    const size_t rows = 67 + 5 * columns;
    const SameRows same(rows, columns);
    const Matrix by_columns{same.by_columns.data(),          NumberType::kFloat32, rows, columns, 4,
                            static_cast<ptrdiff_t>(4 * rows)};
    const Data csv = Data::text(same.csv, Format::kCsv);
    expect_same_model(dense_data(Matrix::of(same.by_rows.data(), rows, columns), {}, same.targets()), csv);
    expect_same_model(dense_data(by_columns, {}, same.targets()), csv);
    expect_same_model(same.sparse(), Data::text(same.libsvm, Format::kLibsvm));
  }
}

TEST(LentRows, GiveTheModelOfTheirText) {
  const SameRows same(12'000, 40);  // more than the head of an input
  expect_same_model(same.sparse(), Data::text(same.libsvm, Format::kLibsvm));
}

}  // namespace
}  // namespace schuss::test
