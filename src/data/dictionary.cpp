#include "data/dictionary.h"

namespace schuss {

Dictionary::Dictionary() { grow(256); }

void Dictionary::insert(uint64_t key, uint32_t slot) {
  // A second probe costs a mispredicted branch, so a table that fits in the cache is kept mostly empty.
  const size_t capacity = tables_.back()->entries.size();
  const size_t most = capacity <= 32768 ? capacity / 8 : capacity / 3;
  if (++size_ > most) grow(capacity < 65536 || capacity >= (1 << 20) ? 2 * capacity : 4 * capacity);
  place(view(), {key, slot});
}

void Dictionary::place(View table, Entry entry) {
  size_t i = table.home(entry.key);
  while (table.entries_[i].key != 0) i = (i + 1) & table.mask_;
  std::atomic_ref(table.entries_[i].slot).store(entry.slot, std::memory_order_relaxed);
  std::atomic_ref(table.entries_[i].key).store(entry.key, std::memory_order_release);
}

void Dictionary::grow(size_t capacity) {
  auto table = std::make_unique<Table>();
  table->entries = zeros<Entry>(capacity);
  table->view.entries_ = table->entries.data();
  table->view.mask_ = capacity - 1;
  if (!tables_.empty()) {
    for (const Entry& entry : tables_.back()->entries) {
      if (entry.key != 0) place(table->view, entry);
    }
  }
  shared_->current.store(table.get(), std::memory_order_release);
  tables_.push_back(std::move(table));
}

}  // namespace schuss
