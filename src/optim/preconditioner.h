#pragma once

#include <span>
#include <vector>

#include "model/dataset.h"
#include "model/weights.h"

namespace schuss {

/// The mean of x x' over some rows: whole for the dense block if that is affordable, and otherwise its diagonal.
/// The ramps of knots are much like their neighbours, so too many of those get squares along the diagonal.
struct SecondMoments {
  /// Over some neighbouring dense columns.
  struct Square {
    size_t first;
    size_t size;
    std::vector<double> entries;
  };

  Shape shape;
  std::vector<Square> dense;     ///< They cover all dense columns, or none.
  std::vector<double> diagonal;  ///< For the dense columns, then the slots.
  double row_squares = 0;        ///< The mean of |x|^2.

  SecondMoments(const Dataset& sample, Shape of_shape);
};

/// A cheap inverse of the Hessian, curvature * mean(x x') + l2, which L-BFGS starts from. It takes out the
/// correlations between dense columns and the differences in frequency between sparse ones.
class Preconditioner {
 public:
  /// L1 needs `diagonal_only`, so that a weight at zero stays there.
  Preconditioner(const SecondMoments& moments, double curvature, double l2, bool diagonal_only);

  void apply(std::span<float> vector) const;

 private:
  Shape shape_;
  std::vector<SecondMoments::Square> cholesky_;
  std::vector<float> inverse_diagonal_;
};

}  // namespace schuss
