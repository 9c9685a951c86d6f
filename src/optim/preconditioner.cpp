#include "optim/preconditioner.h"

#include <algorithm>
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

}  // namespace

SecondMoments::SecondMoments(const Dataset& sample, const Shape& of_shape)
    : shape(of_shape), diagonal(shape.columns + shape.slots) {
  const size_t columns = shape.columns;
  const size_t stride = round_up(columns, kernels::kLanes);
  const bool is_coupled = columns <= kMostCoupledColumns;
  dense.resize(is_coupled ? columns * columns : 0);
  Buffer<float> products = zeros<float>(is_coupled ? columns * stride : 0);
  Dataset::Scratch scratch;
  double rows = 0;
  double coupled_rows = 0;
  for (size_t i = 0; i < sample.parts(); ++i) {
    kernels::Rows part = sample.part(i, scratch);
    rows += static_cast<double>(part.count);
    for (size_t r = 0; r < part.count; ++r) {
      for (size_t j = 0; j < columns; ++j) diagonal[j] += std::pow(double{part.dense[r * stride + j]}, 2);
    }
    for (size_t entry = 0; entry < part.all_slots().size(); ++entry)
      diagonal[columns + part.slots[entry]] += std::pow(double{part.value(entry)}, 2);
    if (!is_coupled ||
        coupled_rows >= static_cast<double>(std::max<size_t>(8 * columns, 20'000'000 / (columns * columns))))
      continue;
    part.starts = nullptr;
    kernels::accumulate(part, part.dense,
                        {products.data(), nullptr, stride, 1});  // X'X, with the rows as their own slopes
    coupled_rows += static_cast<double>(part.count);
    for (size_t j = 0; j < dense.size(); ++j)
      dense[j] += std::exchange(products[j / columns * stride + j % columns], 0.0F);
  }
  // A feature that the sample lacks counts as if one row had it.
  for (double& square : diagonal) square = (square > 0 ? square : 1) / std::max(rows, 1.0);
  for (double& product : dense) product /= std::max(coupled_rows, 1.0);
  for (size_t j = 0; j < columns && is_coupled; ++j)
    dense[j * columns + j] = std::max(dense[j * columns + j], diagonal[j] / 2);
  if (!std::ranges::all_of(dense, [](double product) { return std::isfinite(product); })) dense.clear();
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
  for (double& entry : cholesky_) entry *= curvature;
  for (size_t j = 0; j < columns; ++j)
    cholesky_[j * columns + j] = cholesky_[j * columns + j] * (1 + 1e-5) + penalty(j);
  factorise(cholesky_, columns);
}

void Preconditioner::apply(std::span<float> vector) const {
  const size_t width = shape_.width;
  const auto scale = [&](float* values, const float* factors, size_t count) {
    for (size_t j = 0; j < count && width == 1; ++j) values[j] *= factors[j];
    for (size_t j = 0; j < count && width > 1; ++j) {
      for (size_t k = 0; k < width; ++k) values[j * width + k] *= factors[j];
    }
  };
  cholesky_.empty() ? scale(vector.data(), inverse_diagonal_.data(), shape_.columns) : solve_dense(vector);
  scale(vector.data() + shape_.dense_size(), inverse_diagonal_.data() + shape_.columns, shape_.slots);
}

void Preconditioner::solve_dense(std::span<float> vector) const {
  const size_t n = shape_.columns;
  std::vector<double> x(n);
  for (size_t k = 0; k < shape_.width; ++k) {
    for (size_t i = 0; i < n; ++i) {
      const double* row = &cholesky_[i * n];
      x[i] = (vector[i * shape_.width + k] - std::transform_reduce(row, row + i, x.data(), 0.0)) / row[i];
    }
    for (size_t i = n; i-- > 0;) {
      const double* row = &cholesky_[i * n];
      const double solved = x[i] / row[i];
      for (size_t j = 0; j < i; ++j) x[j] -= row[j] * solved;
      vector[i * shape_.width + k] = static_cast<float>(solved);
    }
  }
}

}  // namespace schuss
