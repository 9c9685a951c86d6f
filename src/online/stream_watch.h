#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/archive.h"
#include "features/target.h"
#include "online/change_detector.h"
#include "online/label_order.h"
#include "schuss/results.h"

namespace schuss {

/// Watches a stream's labels and costs in blocks of rows: for changes, for sorted labels, and for whether repeating the
/// last label would do better.
class StreamWatch {
 public:
  /// Some rows, with the scores and costs from before they were learned.
  struct Seen {
    const kernels::Rows& rows;
    const float* scores;
    const float* costs;
    const Target& target;
    float scale;  ///< Of these labels. The target's may be a later one.
    double origin;
  };

  /// The most rows that add() takes.
  size_t room() const { return std::min(kShortestBlock, block_rows_ - block_.rows); }
  /// Returns whether the loss may be rising.
  bool add(const Seen& seen);
  /// Class k is now the old order[k], where that is one.
  void renumber_classes(const std::vector<size_t>& order);
  /// Tells of something now, and in every later summary.
  void warn(std::string warning);

  /// What has been found since the last call, in words.
  std::vector<std::string> take_news() { return std::exchange(news_, {}); }
  void summarise(Summary& summary) const;
  bool looks_sorted() const;
  uint64_t change_count() const { return change_count_; }

  void serialize(auto& archive) {
    archive(rows_, block_rows_, block_, class_rows_, class_totals_, last_label_, own_error_, repeat_error_, order_,
            was_sorted_, loss_, labels_, change_count_, changes_, warnings_);
    expect_well_formed(block_.rows < block_rows_ && class_rows_.size() == class_totals_.size());
  }

 private:
  static constexpr uint64_t kShortestBlock = 256;

  struct Sums {
    uint64_t rows = 0;
    double weight = 0;
    double cost = 0;
    double cost_squares = 0;
    double label = 0;
    double label_squares = 0;

    void serialize(auto& archive) { archive(rows, weight, cost, cost_squares, label, label_squares); }
  };

  void add_classes(const Seen& seen);
  void add_amounts(const Seen& seen);
  void end_block(const Seen& seen);
  void watch_labels(const Seen& seen);
  void note_change(std::string what, const ChangeDetector::Shift& shift);

  uint64_t rows_ = 0;
  uint64_t block_rows_ = kShortestBlock;
  Sums block_;
  std::vector<uint64_t> class_rows_;    // in the block
  std::vector<uint64_t> class_totals_;  // before it
  double last_label_ = 0;
  double own_error_ = 0;  // wrong classes, or squared errors
  double repeat_error_ = 0;
  LabelOrder order_;
  bool was_sorted_ = false;
  ChangeDetector loss_;
  std::vector<ChangeDetector> labels_;  // for the amount, or for the share of each of the first classes
  uint64_t change_count_ = 0;
  std::vector<StreamChange> changes_;
  std::vector<std::string> warnings_;
  std::vector<std::string> news_;
};

}  // namespace schuss
