#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

namespace schuss::server {

/// An idempotency key or a prediction's id, and what was learned under it. Both are kept as hashes.
struct UsedKey {
  uint64_t key = 0;
  uint64_t contents = 0;
  uint64_t rows = 0;

  void serialize(auto& archive) { archive(key, contents, rows); }
};

/// The latest keys.
class UsedKeys {
 public:
  static constexpr size_t kMostKeys = 250'000;

  /// Null if it is new, or forgotten.
  const UsedKey* find(uint64_t key) const {
    const auto found = positions_.find(key);
    return found == positions_.end() ? nullptr : &keys_[found->second - forgotten_];
  }

  void add(const UsedKey& key) {
    if (!positions_.emplace(key.key, forgotten_ + keys_.size()).second) return;
    keys_.push_back(key);
    if (keys_.size() <= kMostKeys) return;
    positions_.erase(keys_.front().key);
    keys_.pop_front();
    ++forgotten_;
  }

  std::vector<UsedKey> all() const { return {keys_.begin(), keys_.end()}; }

 private:
  std::deque<UsedKey> keys_;
  std::unordered_map<uint64_t, uint64_t> positions_;
  uint64_t forgotten_ = 0;
};

}  // namespace schuss::server
