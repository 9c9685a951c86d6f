#pragma once

// A token is a category's level, a word or a VW feature. It is known by a 64-bit key. Stored files depend on these
// functions, so they must not change.

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/hash.h"

namespace schuss {

inline constexpr uint64_t kTokenFactor = 0x9fb21c651e98df25;

/// Reads 16 bytes from the start of the text, however short it is, so the text must lie in a Buffer.
inline uint64_t token_key(std::string_view text, uint64_t seed) {
  if (text.size() > 16) [[unlikely]] {
    return hash_bytes(text, seed);
  }
  // XXH3 branches on the length, which is hard to predict for short cells. This takes one wide multiplication.
  static constexpr std::array<uint64_t, 4> kMasks = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  std::array<uint64_t, 2> words{};
  std::array<uint64_t, 2> masks{};
  std::memcpy(words.data(), text.data(), 16);
  std::memcpy(masks.data(), reinterpret_cast<const char*>(kMasks.data()) + 16 - text.size(), 16);
  const auto product = static_cast<__uint128_t>((words[0] & masks[0]) ^ seed) * ((words[1] & masks[1]) ^ kTokenFactor);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// The same key, for text anywhere.
inline uint64_t token_key_of_copy(std::string_view text, uint64_t seed) {
  std::string padded(text);
  padded.append(16, '\0');
  return token_key({padded.data(), text.size()}, seed);
}

/// Each column and namespace has its own seed, so that equal text in two of them makes two tokens.
inline uint64_t field_seed(std::string_view name) { return hash_bytes(name); }

/// A list of tokens with their text.
class TokenList {
 public:
  size_t size() const { return keys_.size(); }
  uint64_t key(size_t i) const { return keys_[i]; }
  uint32_t field(size_t i) const { return fields_[i]; }
  std::string_view text(size_t i) const {
    const size_t start = i == 0 ? 0 : ends_[i - 1];
    return std::string_view(texts_).substr(start, ends_[i] - start);
  }

  void add(uint64_t key, uint32_t field, std::string_view text);
  void clear();
  /// Throws Malformed unless a stored list makes sense.
  void check(size_t fields) const;
  void serialize(auto& archive) { archive(keys_, fields_, ends_, texts_); }

 private:
  Buffer<uint64_t> keys_;
  Buffer<uint32_t> fields_;
  Buffer<uint64_t> ends_;
  std::string texts_;
};

}  // namespace schuss
