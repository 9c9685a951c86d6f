#include "data/row_sample.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/archive.h"

namespace schuss {
namespace {

uint64_t next_lower(uint64_t highest_rank) { return highest_rank / 3 * 2; }

}  // namespace

RowSample::RowSample(const Layout& layout, uint64_t seed, size_t most_rows, size_t most_bytes)
    : layout_(layout), ranks_(seed), most_rows_(most_rows), most_words_(most_bytes / sizeof(uint32_t)) {}

void RowSample::limit_to(Hand hand, uint64_t all_rows, uint64_t all_bytes) {
  hand_ = hand;
  const auto is_surely_too_many = [&] {
    const double share = static_cast<double>(highest_rank_) / 0x1p64;
    const double rows = share * static_cast<double>(all_rows);
    const double words = share * static_cast<double>(all_bytes) / sizeof(uint32_t);
    return rows > 1.1 * static_cast<double>(most_rows_) ||
           (words > 1.5 * static_cast<double>(most_words_) && rows > 500);
  };
  while (is_surely_too_many()) highest_rank_ = next_lower(highest_rank_);
}

void RowSample::add(kernels::Records records) {
  const uint64_t first = seen_;
  seen_ += records.size();
  const Hand hand = hand_;
  for (size_t i = 0; i < records.size(); ++i) {
    if (const uint64_t rank = ranks_(hand.input_row(first + i)); rank <= highest_rank_) keep(rank, records[i]);
  }
}

void RowSample::merge(const RowSample& other) {
  seen_ += other.seen_;
  if (other.highest_rank_ < highest_rank_) {
    highest_rank_ = other.highest_rank_;
    drop_higher_ranks();
  }
  for (const Row& row : other.rows_) {
    if (row.rank <= highest_rank_) keep(row.rank, &other.words_.at(row.start));
  }
}

void RowSample::keep(uint64_t rank, const uint32_t* record) {
  const size_t start = words_.size();
  const size_t size = layout_.words(record);
  if (start + size > words_.capacity() && start > kMappedBytes / 16) words_.reserve(most_words_ + size);
  words_.resize(start + size);
  std::memcpy(&words_[start], record, size * sizeof(uint32_t));
  rows_.push_back({rank, start});
  constexpr size_t kFewestRows = 32;  // however wide they are
  while (rows_.size() > most_rows_ || (words_.size() > most_words_ && rows_.size() > kFewestRows)) {
    highest_rank_ = next_lower(highest_rank_);
    drop_higher_ranks();
  }
}

void RowSample::drop_higher_ranks() {
  std::erase_if(rows_, [&](const Row& row) { return row.rank > highest_rank_; });
  size_t end = 0;
  for (Row& row : rows_) {
    const size_t size = layout_.words(&words_[row.start]);
    std::memmove(&words_[end], &words_[row.start], size * sizeof(uint32_t));
    row.start = end;
    end += size;
  }
  words_.resize(end);
}

std::vector<const uint32_t*> RowSample::records() const {
  // Ranks are uniform, so dealing them into as many buckets as there are rows leaves an insertion sort little to do.
  uint64_t highest = 0;
  for (const Row& row : rows_) highest = std::max(highest, row.rank);
  const int shift =
      std::max(0, static_cast<int>(std::bit_width(highest)) - static_cast<int>(std::bit_width(rows_.size() | 1)));
  std::vector<uint32_t> ends((highest >> shift) + 2);
  for (const Row& row : rows_) ++ends[(row.rank >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Row> rows(rows_.size());
  for (const Row& row : rows_) rows[ends[row.rank >> shift]++] = row;
  for (size_t i = 1; i < rows.size(); ++i) {
    for (size_t j = i; j > 0 && rows[j].rank < rows[j - 1].rank; --j) std::swap(rows[j], rows[j - 1]);
  }
  std::vector<const uint32_t*> records;
  records.reserve(rows.size());
  for (const Row& row : rows) records.push_back(&words_[row.start]);
  return records;
}

uint64_t RowSample::rank_at(size_t index) const {
  std::vector<Row> rows = rows_;
  std::ranges::nth_element(rows, rows.begin() + static_cast<ptrdiff_t>(index), {}, &Row::rank);
  return rows[index].rank;
}

void RowSample::check(const RecordCheck& check_record) const {
  size_t end = 0;
  for (const Row& row : rows_) {
    expect_well_formed(row.start == end && row.rank <= highest_rank_);
    end += check_record(std::span(words_).subspan(end));
  }
  expect_well_formed(end == words_.size() && rows_.size() <= std::min<uint64_t>(seen_, most_rows_));
}

}  // namespace schuss
