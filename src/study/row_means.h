#pragma once

#include <span>
#include <vector>

#include "metrics/estimate.h"

namespace schuss {

/// The losses of rows under several fits. Fits may share rows, or each have their own.
class RowMeans {
 public:
  explicit RowMeans(size_t rows) : rows_(rows) {}

  /// One fit's losses, for the rows from `first` on. After the last row comes the first.
  void add(size_t first, std::span<const float> losses, std::span<const float> weights);

  /// The error comes from the choice of rows, or from the spread between the fits if that is larger.
  Estimate mean() const;
  /// How much lower the loss is than in `other`, row by row, so that the luck of the rows cancels.
  Estimate gain_over(const RowMeans& other) const;

 private:
  struct Row {
    double sum = 0;
    double fits = 0;
    double weight = 0;
  };

  std::vector<Row> rows_;
  std::vector<double> fit_means_;
};

}  // namespace schuss
