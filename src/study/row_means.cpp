#include "study/row_means.h"

#include <algorithm>

namespace schuss {
namespace {

struct Term {
  double value = 0;
  double weight = 0;
};

/// Of independent terms: the variance of sum(w x) / sum(w) is sum(w^2 (x - mean)^2) / sum(w)^2, times n / (n - 1).
Estimate weighted_mean(size_t count, const auto& term_at) {
  double sum = 0;
  double total = 0;
  for (size_t i = 0; i < count; ++i) {
    const Term term = term_at(i);
    sum += term.weight * term.value;
    total += term.weight;
  }
  if (!(total > 0)) return {};
  const double mean = sum / total;
  double squares = 0;
  for (size_t i = 0; i < count; ++i) {
    const Term term = term_at(i);
    squares += std::pow(term.weight * (term.value - mean), 2);
  }
  const auto terms = static_cast<double>(count);
  return {mean, std::sqrt(squares * terms / std::max(1.0, terms - 1)) / total};
}

}  // namespace

void RowMeans::add(size_t first, std::span<const float> losses, std::span<const float> weights) {
  for (size_t i = 0; i < losses.size(); ++i) {
    Row& row = rows_[(first + i) % rows_.size()];
    row = {row.sum + losses[i], row.fits + 1, weights[i]};
  }
  fit_means_.push_back(weighted_mean(losses.size(), [&](size_t i) { return Term{losses[i], weights[i]}; }).value);
}

Estimate RowMeans::mean() const {
  const Estimate of_rows = weighted_mean(rows_.size(), [&](size_t i) {
    return rows_[i].fits > 0 ? Term{rows_[i].sum / rows_[i].fits, rows_[i].weight} : Term{};
  });
  const Estimate of_fits = weighted_mean(fit_means_.size(), [&](size_t i) { return Term{fit_means_[i], 1}; });
  return {of_rows.value, std::max(of_rows.error, of_fits.error)};
}

Estimate RowMeans::gain_over(const RowMeans& other) const {
  return weighted_mean(std::min(rows_.size(), other.rows_.size()), [&](size_t i) {
    const Row& ours = rows_[i];
    const Row& theirs = other.rows_[i];
    return ours.fits * theirs.fits > 0 ? Term{theirs.sum / theirs.fits - ours.sum / ours.fits, ours.weight} : Term{};
  });
}

}  // namespace schuss
