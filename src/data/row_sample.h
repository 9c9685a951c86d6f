#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "base/random.h"
#include "data/dealing.h"
#include "data/record_check.h"
#include "data/schema.h"
#include "kernels/columns.h"

namespace schuss {

/// Gives each row a random rank, from the seed and the row's number alone. The rows below any rank are a uniform
/// sample, and samples for different ranks are nested.
class RowRanks {
 public:
  explicit RowRanks(uint64_t seed) : random_(seed, kStream) {}
  uint64_t operator()(uint64_t row) const { return random_.at(row); }

 private:
  static constexpr uint64_t kStream = ~uint64_t{0};
  Random random_;
};

/// Copies of the rows of lowest rank, as many as fit. All rows, if there are few.
class RowSample {
 public:
  RowSample(const Layout& layout, uint64_t seed, size_t most_rows, size_t most_bytes);

  /// For the rows of one shard, of an input of this size. It keeps few more than the sample of all shards will have.
  void limit_to(Hand hand, uint64_t all_rows, uint64_t all_bytes);
  void add(kernels::Records records);
  /// The samples of all shards add up to the sample of the input.
  void merge(const RowSample& other);
  /// In the order of rank, which is a random order. Valid until the next add().
  std::vector<const uint32_t*> records() const;
  /// The rank of records()[index].
  uint64_t rank_at(size_t index) const;
  size_t size() const { return rows_.size(); }
  bool has_all_rows() const { return rows_.size() == seen_; }

  /// Throws Malformed unless a stored sample makes sense.
  void check(const RecordCheck& check_record) const;
  void serialize(auto& archive) { archive(seen_, highest_rank_, rows_, words_); }

 private:
  struct Row {
    uint64_t rank;
    uint64_t start;

    void serialize(auto& archive) { archive(rank, start); }
  };

  void keep(uint64_t rank, const uint32_t* record);
  void drop_higher_ranks();

  Layout layout_;
  RowRanks ranks_;
  Hand hand_;
  size_t most_rows_;
  size_t most_words_;
  uint64_t seen_ = 0;
  uint64_t highest_rank_ = UINT64_MAX;
  std::vector<Row> rows_;
  Buffer<uint32_t> words_;
};

}  // namespace schuss
