#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "kernels/decimals.h"

namespace schuss {

/// Remembers the slots of the features of one namespace whose names are whole numbers, which then need no key and no
/// look-up. A token's slot never changes, so what a thread has seen before alters no answer.
class NumberedSlots {
 public:
  void begin() { unknown_.clear(); }

  /// Writes the slot of each name, and calls resolve(i) for those that it does not know. `slots` are the words of a
  /// block from `first_word` on. Declines unless all are such numbers, in the namespace that it first took.
  bool find(uint64_t space, const kernels::Pieces& names, uint32_t* slots, uint32_t first_word, auto resolve) {
    if (space != space_.value_or(space) || names.raw(0).empty() || !is_digit(names.raw(0).front())) return false;
    const size_t count = names.count;
    uint32_t* numbers = scratch(numbers_, count);
    kernels::parse_indices(names, numbers);
    uint32_t all_bits = 0;
    for (size_t i = 0; i < count; ++i) all_bits |= numbers[i];
    if (all_bits >= kMostNumbers) return false;
    space_ = space;
    extend_with_zeros(slots_, all_bits + 1);
    const uint32_t* known = slots_.data();
    for (size_t i = 0; i < count; ++i) {
      const uint32_t slot = slots[i] = known[numbers[i]];
      if (slot != 0) [[likely]] {
        continue;
      }
      unknown_.push_back({numbers[i], first_word + static_cast<uint32_t>(i)});
      resolve(i);
    }
    return true;
  }

  /// Once the names since begin() have been resolved in the block. A slot that is left open is 0, and stays unknown.
  void learn(std::span<const uint32_t> words) {
    for (const auto [number, word] : unknown_) slots_[number] = words[word];
  }

 private:
  static constexpr uint32_t kMostNumbers = 1 << 20;

  struct Unknown {
    uint32_t number;
    uint32_t word;
  };

  std::optional<uint64_t> space_;
  Buffer<uint32_t> slots_;
  Buffer<uint32_t> numbers_;
  std::vector<Unknown> unknown_;
};

}  // namespace schuss
