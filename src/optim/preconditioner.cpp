#include "optim/preconditioner.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/linear.h"

namespace schuss {
namespace {

constexpr size_t kMostCoupledColumns = 1024;

/// The lower triangle L of a = L L', in place. Directions that rounding leaves flat keep a little curvature.
void factorise(std::vector<double>& a, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    double* row = &a[i * n];
    const double least = 1e-6 * row[i];
    for (size_t j = 0; j <= i; ++j) {
      const double rest = row[j] - std::transform_reduce(row, row + j, &a[j * n], 0.0);
      row[j] = j < i ? rest / a[j * n + j] : std::sqrt(std::max(rest, least));
    }
  }
}

/// Solves L L' x = b in place, for kOutputs neighbouring floats of each feature, which lie `width` apart.
template <size_t kOutputs>
void solve(const SecondMoments::Square& factor, float* values, size_t width) {
  using Unknown = std::array<double, kOutputs>;
  const size_t n = factor.size;
  std::vector<Unknown> x(n);
  const auto subtract = [](Unknown& from, double times, const Unknown known) {
    for (size_t k = 0; k < kOutputs; ++k) from[k] -= times * known[k];
  };
  for (size_t i = 0; i < n; ++i) {
    const double* row = &factor.entries[i * n];
    Unknown rest{};
    std::copy_n(values + i * width, kOutputs, rest.begin());
    for (size_t j = 0; j < i; ++j) subtract(rest, row[j], x[j]);
    for (size_t k = 0; k < kOutputs; ++k) x[i][k] = rest[k] / row[i];
  }
  for (size_t i = n; i-- > 0;) {
    const double* row = &factor.entries[i * n];
    Unknown solved = x[i];
    for (size_t k = 0; k < kOutputs; ++k) values[i * width + k] = static_cast<float>(solved[k] /= row[i]);
    for (size_t j = 0; j < i; ++j) subtract(x[j], row[j], solved);
  }
}

/// Adds X'X over the square's columns, with the rows as their own slopes.
void add_products(const Batch& rows, SecondMoments::Square& square) {
  Batch part{.count = rows.count, .columns = square.size};
  const size_t stride = part.stride();
  part.dense = zeros<float>(rows.count * stride);
  for (size_t r = 0; r < rows.count; ++r)
    std::copy_n(&rows.dense[r * rows.stride() + square.first], square.size, &part.dense[r * stride]);
  Buffer<float> products = zeros<float>(square.size * stride);
  kernels::accumulate(part.rows(), part.dense.data(), {products.data(), nullptr, stride, 1});
  for (size_t i = 0; i < square.size; ++i) {
    for (size_t j = 0; j < square.size; ++j) square.entries[i * square.size + j] += products[i * stride + j];
  }
}

}  // namespace

SecondMoments::SecondMoments(const Dataset& sample, Shape of_shape)
    : shape(std::move(of_shape)), diagonal(shape.columns + shape.slots) {
  constexpr size_t kRowsAtOnce = 256;
  const size_t columns = shape.columns;
  const size_t side = columns <= kMostCoupledColumns ? columns : sample.has_knots() ? 256 : 0;
  for (size_t first = 0; first < columns && side > 0; first += side) {
    const size_t size = std::min(side, columns - first);
    dense.push_back({first, size, std::vector<double>(size * size)});
  }
  const size_t enough_rows = side > 0 ? std::max<size_t>(8 * side, 20'000'000 / (columns * side)) : 0;
  Dataset::Scratch scratch;
  Batch waiting{.columns = columns};
  double rows = 0;
  size_t coupled_rows = 0;
  for (size_t i = 0; i < sample.parts(); ++i) {
    const kernels::Rows part = sample.part(i, scratch);
    rows += static_cast<double>(part.count);
    for (size_t r = 0; r < part.count; ++r) {
      for (size_t j = 0; j < columns; ++j) diagonal[j] += std::pow(double{part.dense[r * part.stride + j]}, 2);
    }
    for (size_t entry = 0; entry < part.all_slots().size(); ++entry)
      diagonal[columns + part.slots[entry]] += std::pow(double{part.value(entry)}, 2);
    if (coupled_rows >= enough_rows) continue;
    waiting.dense.insert(waiting.dense.end(), part.dense, part.dense + part.count * part.stride);
    waiting.count += part.count;
    if (waiting.count < kRowsAtOnce && i + 1 < sample.parts()) continue;
    for (Square& square : dense) add_products(waiting, square);
    coupled_rows += std::exchange(waiting.count, 0);
    waiting.dense.clear();
  }
  row_squares = std::accumulate(diagonal.begin(), diagonal.end(), 0.0) / std::max(rows, 1.0);
  // A feature that the sample lacks counts as if one row had it.
  for (double& square : diagonal) square = (square > 0 ? square : 1) / std::max(rows, 1.0);
  bool is_finite = true;
  for (auto& [first, size, entries] : dense) {
    for (double& product : entries) product /= static_cast<double>(std::max<size_t>(coupled_rows, 1));
    for (size_t j = 0; j < size; ++j) entries[j * size + j] = std::max(entries[j * size + j], diagonal[first + j] / 2);
    is_finite = is_finite && std::ranges::all_of(entries, [](double product) { return std::isfinite(product); });
  }
  if (!is_finite) dense.clear();
}

Preconditioner::Preconditioner(const SecondMoments& moments, double curvature, double l2, bool diagonal_only)
    : shape_(moments.shape) {
  const size_t columns = shape_.columns;
  const auto penalty = [&](size_t feature) { return feature + 1 == columns ? 0 : l2; };
  for (size_t j = 0; j < moments.diagonal.size(); ++j) {
    inverse_diagonal_.push_back(static_cast<float>(1 / (curvature * moments.diagonal[j] + penalty(j))));
  }
  if (diagonal_only || moments.dense.empty()) return;
  cholesky_ = moments.dense;
  for (auto& [first, size, entries] : cholesky_) {
    for (double& entry : entries) entry *= curvature;
    for (size_t j = 0; j < size; ++j) entries[j * size + j] = entries[j * size + j] * (1 + 1e-5) + penalty(first + j);
    factorise(entries, size);
  }
}

void Preconditioner::apply(std::span<float> vector) const {
  const size_t width = shape_.width;
  const auto scale = [&](float* values, const float* factors, size_t count) {
    for (size_t j = 0; j < count && width == 1; ++j) values[j] *= factors[j];
    for (size_t j = 0; j < count && width > 1; ++j) {
      for (size_t k = 0; k < width; ++k) values[j * width + k] *= factors[j];
    }
  };
  if (cholesky_.empty()) scale(vector.data(), inverse_diagonal_.data(), shape_.columns);
  for (const SecondMoments::Square& factor : cholesky_) {
    for (size_t k = 0; k < width; k += kernels::kLanes)
      (width == 1 ? solve<1> : solve<kernels::kLanes>)(factor, &vector[factor.first * width + k], width);
  }
  scale(vector.data() + shape_.dense_size(), inverse_diagonal_.data() + shape_.columns, shape_.slots);
}

}  // namespace schuss
