#include "data/row_store.h"

#include <algorithm>
#include <cstring>

namespace schuss {
namespace {

constexpr uint64_t kFirstRunWords = 512;
constexpr size_t kMostRuns = size_t{1} << 18;  // then they double in length, which also suits a disk
constexpr size_t kWriteWords = size_t{1} << 18;

}  // namespace

RowStore::RowStore(const Layout& layout, uint64_t memory_bytes, Hand hand)
    : layout_(layout), hand_(hand), budget_words_(memory_bytes / sizeof(uint32_t)), run_words_(kFirstRunWords) {}

void RowStore::add(kernels::Records records) {
  if (lent_) {
    for (const uint32_t* record : records) count_row(lent_->add(record));
    return;
  }
  for (size_t i = 0; i < records.size();) {
    const uint32_t* first = records[i];
    const uint32_t* next = first;
    for (; i < records.size() && records[i] == next; ++i) {  // neighbours are copied together
      const size_t size = layout_.words(next);
      next += size;
      count_row(size);
    }
    append(first, static_cast<size_t>(next - first));
  }
}

void RowStore::start_run() {
  run_starts_.push_back(end_);
  if (runs() < kMostRuns) return;
  for (size_t i = 0; i <= kMostRuns / 2; ++i) run_starts_[i] = run_starts_[2 * i];
  run_starts_.resize(kMostRuns / 2 + 1);
  run_words_ *= 2;
}

void RowStore::append(const uint32_t* words, size_t count) {
  const size_t fitting = std::min<uint64_t>(count, budget_words_ - memory_words_);
  if (memory_words_ + fitting > memory_.size()) {
    // A small input should not pay for a huge page.
    Buffer<uint32_t> larger(memory_words_ + fitting <= kWriteWords ? std::min(kWriteWords, budget_words_)
                                                                   : budget_words_);
    std::copy_n(memory_.begin(), memory_words_, larger.begin());
    memory_ = std::move(larger);
  }
  std::copy_n(words, fitting, memory_.data() + memory_words_);
  memory_words_ += fitting;
  if (fitting == count) return;
  const size_t before = unwritten_.size();
  unwritten_.resize(before + count - fitting);
  std::copy(words + fitting, words + count, unwritten_.data() + before);
  if (unwritten_.size() >= kWriteWords) flush();
}

void RowStore::flush() {
  if (unwritten_.empty()) return;
  if (!disk_) disk_ = File::temporary();
  disk_->write({reinterpret_cast<const char*>(unwritten_.data()), unwritten_.size() * sizeof(uint32_t)});
  unwritten_.clear();
}

void RowStore::finish() {
  flush();
  if (run_starts_.back().row < end_.row) run_starts_.push_back(end_);
}

void RowStore::read(std::span<const uint32_t> runs, Buffer<uint32_t>& space, Buffer<const uint32_t*>& records) const {
  size_t rows = 0;
  size_t disk_words = 0;
  for (const uint32_t run : runs) {
    rows += run_starts_[run + 1].row - run_starts_[run].row;
    if (run_starts_[run + 1].word > memory_words_) disk_words += run_starts_[run + 1].word - run_starts_[run].word;
  }
  const uint32_t** out = scratch(records, rows);
  if (lent_) {
    for (const uint32_t run : runs) {
      for (uint64_t row = run_starts_[run].row; row < run_starts_[run + 1].row; ++row) *out++ = lent_->head(row);
    }
    return;
  }
  uint32_t* free = scratch(space, disk_words);
  const Layout layout = layout_;
  for (const uint32_t run : runs) {
    const uint64_t begin = run_starts_[run].word;
    const uint64_t size = run_starts_[run + 1].word - begin;
    const uint32_t* record = free;
    if (begin + size <= memory_words_) {
      record = memory_.data() + begin;
    } else if (disk_) {
      const uint64_t in_memory = begin < memory_words_ ? memory_words_ - begin : 0;
      std::copy_n(memory_.data() + memory_words_ - in_memory, in_memory, free);
      disk_->read_at((begin + in_memory - memory_words_) * sizeof(uint32_t),
                     {reinterpret_cast<char*>(free + in_memory), (size - in_memory) * sizeof(uint32_t)});
      free += size;
    }
    // Rows are about to be read in random order, which the processor cannot foresee.
    for (size_t word = 0; word < size; word += 16) __builtin_prefetch(record + word, 0, 2);
    for (const uint32_t* end = record + size; record < end; record += layout.words(record)) *out++ = record;
  }
}

}  // namespace schuss
