#include "data/row_sample.h"

#include <algorithm>
#include <cstring>

namespace schuss {

RowSample::RowSample(const Layout& layout, uint64_t seed, size_t most_rows, size_t most_bytes)
    : layout_(layout), ranks_(seed), most_rows_(most_rows), most_words_(most_bytes / sizeof(uint32_t)) {}

void RowSample::add(kernels::Records records) {
  const uint64_t first = seen_;
  seen_ += records.size();
  for (size_t i = 0; i < records.size(); ++i) {
    const uint64_t rank = ranks_(first + i);
    if (rank > highest_rank_) continue;
    const size_t start = words_.size();
    const size_t size = layout_.words(records[i]);
    if (start + size > words_.capacity() && start > kMappedBytes / 16) words_.reserve(most_words_ + size);
    words_.resize(start + size);
    std::memcpy(&words_[start], records[i], size * sizeof(uint32_t));
    rows_.push_back({rank, start});
    constexpr size_t kFewestRows = 32;  // however wide they are
    while (rows_.size() > most_rows_ || (words_.size() > most_words_ && rows_.size() > kFewestRows)) thin();
  }
}

void RowSample::thin() {
  highest_rank_ = highest_rank_ / 3 * 2;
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
  std::vector<Row> rows = rows_;
  std::ranges::sort(rows, {}, &Row::rank);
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

}  // namespace schuss
