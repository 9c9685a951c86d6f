#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "data/dictionary.h"
#include "data/frequent_tokens.h"
#include "data/schema.h"
#include "data/token.h"

namespace schuss {

/// The part of the table that tokens without a name share.
struct HashedSlots {
  uint32_t first;
  uint32_t count;  ///< A power of two.

  uint32_t slot(uint64_t key) const { return first + (static_cast<uint32_t>(key) & (count - 1)); }
};

/// Gives each sparse feature its slot in the table of weights:
///
///   0 | LIBSVM indices | named tokens, in order of arrival | crosses | hashed tokens
///
/// Slot 0 is for what training never saw, and has no weight. Only hashed tokens can collide. A field (a column of
/// the schema) names its first kOwnNames tokens, then draws on a shared pool, and closes when that is empty.
///
/// One thread adds tokens, in the order of the rows. Others may call dictionary() and is_closed() meanwhile.
class Vocabulary {
 public:
  static constexpr uint32_t kOwnNames = 1024;
  /// A LIBSVM index below this has the slot index + 1. Larger ones are named, without limit.
  static constexpr uint32_t kDirectIndices = 1 << 18;

  Vocabulary() = default;
  Vocabulary(const Schema& schema, unsigned bits);
  /// For the spellings of class labels: one field that never closes.
  static Vocabulary for_labels();

  /// As if it were stored and loaded.
  Vocabulary copy() const;

  Dictionary::View dictionary() const { return dictionary_.view(); }
  /// Once it is true, a dictionary taken afterwards has all the names that the field will ever have.
  bool is_closed(uint32_t field) const {
    return std::atomic_ref(fields_[field].closed).load(std::memory_order_acquire) != 0;
  }
  HashedSlots hashed() const { return {first_hashed_, uint32_t{1} << bits_}; }

  /// The token's slot, which is new if the token is.
  uint32_t add(uint64_t key, uint32_t field, std::string_view text);
  void close(uint32_t field);
  /// Gives the names that reading on would have given. `later` started empty on the rows that follow.
  void continue_with(const Vocabulary& later);
  /// Returns the first of `count` slots that follow the names so far and a little room for more. No token may have
  /// been hashed yet.
  uint32_t reserve_for_crosses(uint32_t count);
  /// Makes the hashed table part of the model, whether or not a token needs it.
  HashedSlots share_table() {
    hashes_ = true;
    return hashed();
  }
  void cover_direct_slot(uint32_t slot) { direct_slots_ = std::max(direct_slots_, slot + 1); }
  FrequentTokens& hashed_names() { return hashed_names_; }
  const FrequentTokens& hashed_names() const { return hashed_names_; }

  /// One more than the highest slot in use.
  size_t slots() const;
  /// The same, without the hashed ones.
  size_t own_slots() const { return crossed_ > 0 ? first_hashed_ : token_slots(); }
  /// The slots that have a scale of their own, and one for all the hashed ones.
  size_t scaled_slots() const { return hashes_ ? size_t{first_hashed_} + 1 : token_slots(); }
  unsigned bits() const { return bits_; }
  bool hashes() const { return hashes_; }
  /// Whether the same tokens would need the hashed table if it had this size.
  bool would_hash(unsigned bits) const;
  uint32_t direct_slots() const { return direct_slots_; }
  uint32_t first_named() const { return first_named_; }
  size_t fields() const { return fields_.size(); }
  /// Other threads may ask once the field is closed.
  size_t names_in(uint32_t field) const { return fields_[field].names; }
  /// Name i has the slot first_named() + i.
  const TokenList& names() const { return names_; }

  /// These two throw Malformed unless a stored vocabulary suits its use.
  void check(const Schema& schema) const;
  void check_is_for_labels() const;
  void serialize(auto& archive) {
    TokenList frequent = hashed_names_.winners();
    archive(bits_, hashes_, first_named_, first_hashed_, crossed_, pool_, direct_slots_, fields_, names_, frequent);
    if constexpr (std::remove_reference_t<decltype(archive)>::kLoading) restore(frequent);
  }

 private:
  struct Field {
    uint32_t names = 0;
    mutable uint8_t closed = 0;

    void serialize(auto& archive) { archive(names, closed); }
  };

  size_t token_slots() const { return names_.size() > 0 ? first_named_ + names_.size() : direct_slots_; }
  void restore(const TokenList& frequent);

  uint8_t bits_ = 0;
  bool hashes_ = false;
  uint32_t first_named_ = 1;
  uint32_t first_hashed_ = 0;
  uint32_t crossed_ = 0;  // slots, just before the hashed ones
  uint32_t pool_ = 0;     // names left to share
  uint32_t direct_slots_ = 1;
  std::vector<Field> fields_;
  TokenList names_;
  Dictionary dictionary_;
  FrequentTokens hashed_names_;
};

}  // namespace schuss
