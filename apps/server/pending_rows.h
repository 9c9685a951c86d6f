#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "schuss/row.h"

namespace schuss::server {

/// Rows that were predicted and wait for their labels. The oldest go when their time or the memory runs out.
class PendingRows {
 public:
  PendingRows(double seconds, uint64_t bytes);

  bool is_on() const { return most_bytes_ > 0 && seconds_ > 0; }
  size_t size() const { return rows_.size(); }
  uint64_t bytes() const { return bytes_; }
  /// Those that had to go before their time.
  uint64_t crowded_out() const { return crowded_out_; }

  /// Appends the row's id to `id`.
  void add(Row row, double now, std::string& id);
  /// Visits the cells of a row that still waits. Returns false if none does under that id.
  bool find(std::string_view id, double now, const std::function<void(const Cell&)>& visit);
  void remove(std::string_view id);

 private:
  struct Waiting {
    double since;
    std::string cells;  // empty once it is removed
  };

  static uint64_t bytes_of(const Waiting& row);
  void drop_old(double now);
  Waiting* row_of(std::string_view id);

  double seconds_;
  uint64_t most_bytes_;
  std::string prefix_;  // random, so that no id of an earlier start names a row of this one
  std::deque<Waiting> rows_;
  uint64_t first_number_ = 0;
  uint64_t bytes_ = 0;
  uint64_t crowded_out_ = 0;
};

}  // namespace schuss::server
