#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/pipeline.h"
#include "formats/input.h"
#include "formats/parser.h"
#include "schuss/error.h"
#include "schuss/results.h"

namespace schuss {

/// A row that cannot be read. The message has its file, line and column.
class BadInput : public Error {
 public:
  using Error::Error;
};

/// Parses an input on all threads and hands its blocks over in order.
class Reader {
 public:
  struct Stages {
    /// Side by side, after parsing. Slots and classes that are new in the block are not filled in yet.
    std::function<void(const Chunk&, const Block&, Ticket)> prepare;
    /// In order, with the block complete.
    std::function<void(const Block&, Ticket)> consume;
    /// Sees each new spelling of a class, in order, and says what is wrong with it if anything is.
    std::function<std::optional<std::string>(std::string_view)> admit_label;
  };

  /// For learning, new tokens go into `vocabulary`.
  Reader(const Schema& schema, Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows);
  Reader(const Schema& schema, const Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows);

  /// A ticket's slot is below pipeline_depth(pool).
  void read(Input& input, ThreadPool& pool, const Stages& stages);
  /// Reads only the head, and leaves the input at its start.
  void read_head(const Input& input, ThreadPool& pool, const Stages& stages);
  uint64_t rows() const { return rows_; }
  const RowsLeftOut& left_out() const { return left_out_; }

 private:
  void run(const std::function<bool(Chunk&, size_t)>& next, bool is_small, ThreadPool& pool, const Stages& stages);
  void fill_in_labels(Block& block, const Stages& stages);
  void fill_in_slots(Block& block);
  void count_bad_rows(const Block& block);

  ParseSetup setup_;
  Vocabulary* growing_ = nullptr;
  Vocabulary& labels_;
  bool skips_bad_rows_;
  uint64_t rows_ = 0;
  RowsLeftOut left_out_;
  uint64_t lines_before_ = 0;
};

}  // namespace schuss
