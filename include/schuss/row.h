#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace schuss {

/// One value under its column's name: a number, text, or with neither a missing value. Text is read as a cell of CSV
/// is, so "1,200" can be a number and "NA" is missing.
struct Cell {
  std::string_view name;
  double number = std::numeric_limits<double>::quiet_NaN();
  std::string_view text;  ///< Beside a number, its spelling.
};

/// A column without a cell is missing. Rows are quickest when their cells keep one order.
using Row = std::span<const Cell>;

/// For one row. The spans are valid until the next call on whatever gave it.
struct Prediction {
  /// NaN for classes, and where there is no prediction: nothing is learned yet, or the row was left out.
  double amount = std::numeric_limits<double>::quiet_NaN();
  std::span<const std::string> classes;  ///< Sorted as in a Model. Empty for amounts, and where there is no prediction.
  std::span<const float> probabilities;  ///< One for each class.
  size_t best = 0;                       ///< The predicted class.
};

}  // namespace schuss
