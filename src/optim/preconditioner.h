#pragma once

#include <span>
#include <vector>

#include "model/dataset.h"
#include "model/weights.h"

namespace schuss {

/// The mean of x x' over some rows: whole for the dense block if that is affordable, and otherwise its diagonal.
struct SecondMoments {
  Shape shape;
  std::vector<double> dense;     ///< columns x columns, or empty.
  std::vector<double> diagonal;  ///< For the dense columns, then the slots.

  SecondMoments(const Dataset& sample, const Shape& of_shape);
};

/// A cheap inverse of the Hessian, curvature * mean(x x') + l2, which L-BFGS starts from. It takes out the
/// correlations between dense columns and the differences in frequency between sparse ones.
class Preconditioner {
 public:
  /// L1 needs `diagonal_only`, so that a weight at zero stays there.
  Preconditioner(const SecondMoments& moments, double curvature, double l2, bool diagonal_only);

  void apply(std::span<float> vector) const;

 private:
  void solve_dense(std::span<float> vector) const;

  Shape shape_;
  std::vector<double> cholesky_;
  std::vector<float> inverse_diagonal_;
};

}  // namespace schuss
