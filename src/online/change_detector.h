#pragma once

#include <cstdint>
#include <optional>

namespace schuss {

/// Finds a lasting shift in the means of successive blocks of rows, by Page's cumulative sums.
class ChangeDetector {
 public:
  struct Shift {
    uint64_t row;  ///< At which it began.
    double before;
    double after;
  };

  struct Block {
    uint64_t first_row;
    double mean;
    double variance;        ///< Of that mean, if the rows are independent.
    double smallest_shift;  ///< That is worth telling of.
  };

  /// After a shift it starts anew.
  std::optional<Shift> add(const Block& block);
  /// An early sign, which is often wrong.
  bool suspects_rise() const { return rise_.sum > 2.5; }

  void serialize(auto& archive) { archive(blocks_, level_, last_, variance_, within_, rise_, fall_); }

 private:
  /// The blocks since the sum of their excesses last was 0.
  struct Run {
    double sum = 0;
    uint64_t first_row = 0;
    double level_before = 0;
    double total = 0;
    double blocks = 0;

    void serialize(auto& archive) { archive(sum, first_row, level_before, total, blocks); }
  };

  uint64_t blocks_ = 0;
  double level_ = 0;
  double last_ = 0;
  double variance_ = 0;  // of a block's mean, from the differences of neighbours
  double within_ = 0;    // the same, from its rows
  Run rise_;
  Run fall_;
};

}  // namespace schuss
