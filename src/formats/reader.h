#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_set>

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

/// A row that is bad whatever the kinds of its columns.
class BadShape : public BadInput {
 public:
  using BadInput::BadInput;
};

/// Ends the message of a BadInput.
inline constexpr std::string_view kAdviceToSkip = ". To leave such rows out, pass --skip-bad-rows";

/// Sees each new spelling of a class, in order, and says what is wrong with it if anything is.
using LabelGate = std::function<std::optional<std::string>(std::string_view)>;

/// Throws for more than the limit.
void check_class_count(const Schema& schema, size_t spellings);

/// How far a reading has come.
struct ReadTally {
  uint64_t rows = 0;
  RowsLeftOut left_out;
  uint64_t lines = 0;  ///< Of the current source.
};

/// Parses an input on all threads and hands its blocks over in order.
class Reader {
 public:
  struct Stages {
    /// Side by side, after parsing. Slots and classes that are new in the block are not filled in yet.
    std::function<void(const Chunk&, const Block&, Ticket)> prepare;
    /// In order, with the block complete.
    std::function<void(const Block&, Ticket)> consume;
    LabelGate admit_label;
  };

  /// For learning, new tokens go into `vocabulary`.
  Reader(const Schema& schema, Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows);
  Reader(const Schema& schema, const Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows);

  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// A ticket's slot is below pipeline_depth(pool).
  void read(Input& input, ThreadPool& pool, const Stages& stages);
  /// The same for the chunks that `next` gives. One small chunk is not worth other threads.
  void read(const std::function<bool(Chunk&)>& next, bool is_small, ThreadPool& pool, const Stages& stages);

  // The steps of read(), for a caller that must know all of some blocks to be good before it takes any.
  void parse(Chunk& chunk, Block& block);
  /// Throws for a bad row, or leaves it out. Changes no vocabulary.
  void screen(Block& block, const LabelGate& admit_label);
  /// Fills in what is new in a screened block.
  void complete(Block& block);

  uint64_t rows() const { return tally_.rows; }
  const RowsLeftOut& left_out() const { return tally_.left_out; }
  const ReadTally& tally() const { return tally_; }
  /// Call it before any parsing.
  void stop_sampling_hashed_tokens() { setup_.samples_hashed_tokens = false; }
  /// Goes on from there, and forgets the blocks that were screened but not completed.
  void restart(ReadTally tally = {});

 private:
  struct Worker;

  void screen_labels(Block& block, const LabelGate& admit_label);
  void fill_in_slots(Block& block);
  void count_bad_rows(const Block& block);

  ParseSetup setup_;
  Vocabulary* growing_ = nullptr;
  Vocabulary& labels_;
  bool skips_bad_rows_;
  std::vector<Worker> workers_;
  std::vector<Block> blocks_;
  std::unordered_set<uint64_t> admitted_;  // labels that wait for complete()
  ReadTally tally_;
};

}  // namespace schuss
