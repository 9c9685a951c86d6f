#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/fences.h"
#include "kernels/columns.h"

namespace schuss {

/// Bends the line of a number into a curve. Each stretch between two of its points is a dense column that ramps from
/// 0 to 1, less its mean. A penalty on those weights is one on the curve's steps, and so keeps the curve smooth.
class Knots {
 public:
  struct Curve {
    uint32_t number = 0;
    std::vector<float> points;  ///< Ascending: the lowest value, the knots and the highest.

    void serialize(auto& archive) { archive(number, points); }
  };

  /// `sorted` is a sample of the number's values.
  void add(Curve curve, std::span<const float> sorted);

  /// Their ramps lie in this order.
  const std::vector<Curve>& curves() const { return curves_; }
  size_t columns() const { return means_.size(); }
  float mean(size_t ramp) const { return means_[ramp]; }
  /// For the kernel, which is to put the first ramp in this column.
  kernels::Ramps ramps(size_t first_word, size_t first_column) const;

  void serialize(auto& archive) {
    archive(curves_, means_);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) restore();
  }

 private:
  void index(const Curve& curve);
  void restore();

  std::vector<Curve> curves_;
  Buffer<float> means_;
  std::vector<kernels::Ramps::Group> groups_;
  Buffer<float> starts_;
  Buffer<float> steepness_;
};

/// The two ends, and up to `knots` points that part the values into equal shares. A value that fills more than one
/// share counts as one, so that a column of mostly zeros spends its knots on the rest.
std::vector<float> points_at_quantiles(std::span<const float> sorted, Fence ends, size_t knots);

}  // namespace schuss
