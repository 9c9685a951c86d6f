#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/buffer.h"

namespace schuss {

/// A map from token keys to slots above 0. One thread inserts while any number look up, without locks. A reader may
/// miss a recent insertion, but never sees a wrong slot.
class Dictionary {
  struct Entry {
    uint64_t key;
    uint32_t slot;
  };

 public:
  /// A snapshot that stays valid as long as the dictionary.
  class View {
   public:
    /// 0 if the key is absent.
    uint32_t find(uint64_t key) const {
      for (size_t i = home(key);; i = (i + 1) & mask_) {
        const uint64_t found = key_at(i);
        if (found == key) [[likely]] {
          return slot_at(i);
        }
        if (found == 0) return 0;
      }
    }
    /// Where hit or miss is hard to predict: only the need for another probe takes a branch.
    uint32_t find_or(uint64_t key, uint32_t otherwise) const {
      for (size_t i = home(key);; i = (i + 1) & mask_) {
        const uint64_t found = key_at(i);
        if (std::min(found, found ^ key) == 0) [[likely]] {
          return otherwise ^ ((otherwise ^ slot_at(i)) & (0U - static_cast<uint32_t>(found == key)));
        }
      }
    }
    /// Small enough to stay in the cache.
    bool is_small() const { return mask_ < 8192; }
    void prefetch(uint64_t key) const { __builtin_prefetch(entries_ + home(key)); }

   private:
    friend class Dictionary;
    uint64_t key_at(size_t i) const { return std::atomic_ref(entries_[i].key).load(std::memory_order_acquire); }
    uint32_t slot_at(size_t i) const { return std::atomic_ref(entries_[i].slot).load(std::memory_order_relaxed); }
    size_t home(uint64_t key) const { return (key >> 32) & mask_; }  // the low bits choose a hashed slot

    Entry* entries_ = nullptr;
    size_t mask_ = 0;
  };

  Dictionary();
  View view() const { return shared_->current.load(std::memory_order_acquire)->view; }
  /// The key must be absent.
  void insert(uint64_t key, uint32_t slot);

 private:
  struct Table {
    Buffer<Entry> entries;
    View view;
  };
  struct Shared {
    std::atomic<const Table*> current{nullptr};
  };

  static void place(View table, Entry entry);
  void grow(size_t capacity);

  std::unique_ptr<Shared> shared_ = std::make_unique<Shared>();
  std::vector<std::unique_ptr<Table>> tables_;  // readers may still be in the older ones
  size_t size_ = 0;
};

}  // namespace schuss
