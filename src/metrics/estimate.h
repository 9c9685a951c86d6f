#pragma once

#include <cmath>

namespace schuss {

/// A mean and its standard error.
struct Estimate {
  double value = 0;
  double error = 0;

  /// By that many standard errors of the difference, if the two are independent.
  bool exceeds(const Estimate& other, double errors) const {
    return value - other.value > errors * std::hypot(error, other.error);
  }
};

}  // namespace schuss
