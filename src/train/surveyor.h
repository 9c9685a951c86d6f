#pragma once

#include <vector>

#include "data/row_sample.h"
#include "features/survey.h"
#include "schuss/results.h"

namespace schuss {

/// Gathers a survey while blocks go by.
class Surveyor {
 public:
  struct Limits {
    size_t sample_rows;
    size_t sample_bytes;
    bool labels_only = false;    ///< Of the sums.
    bool samples_sizes = false;  ///< Of sparse values. Not for surveys that must equal those merged from others.
  };

  Surveyor(const Schema& schema, uint64_t seed, Limits limits, size_t slots);

  /// The part that can run side by side. `slot` is the ticket's.
  void prepare(kernels::Records records, size_t slot);
  /// The rest, in order.
  void add(kernels::Records records, size_t slot, size_t label_codes, size_t scaled_slots);

  /// As for a RowSample.
  void limit_to(Hand hand, uint64_t all_rows, uint64_t all_bytes) { sample_.limit_to(hand, all_rows, all_bytes); }
  void merge(const Surveyor& other);

  uint64_t rows() const { return columns_.rows(); }
  const RowSample& sample() const { return sample_; }
  /// Its sample is valid until the next add().
  Survey survey() const;

  void serialize(auto& archive) { archive(columns_, ordered_, sample_); }

 private:
  Layout summed_;
  bool labels_only_;
  ColumnStatistics columns_;
  std::vector<ColumnStatistics> parts_;
  std::vector<uint32_t> largest_entries_;
  OrderedStatistics ordered_;
  RowSample sample_;
};

/// Fails unless there is a row to learn from.
void check_has_rows(const Survey& survey, const RowsLeftOut& left_out, std::string_view input_name);

}  // namespace schuss
