#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

namespace schuss {

/// Splits text into its distinct words: runs of letters and digits, in lower case. Every character beyond ASCII is a
/// letter, except for spaces and punctuation.
class WordCounter {
 public:
  /// Each run of up to `ngrams` words counts as a word too.
  explicit WordCounter(size_t ngrams) : ngrams_(ngrams) {}

  void count(std::string_view text, uint64_t seed);

  // The words of the last text, in the order of their first use.
  std::span<const uint64_t> keys() const { return keys_; }
  /// As the bits of floats, which is how a record holds them.
  std::span<const uint32_t> counts() const { return counts_; }
  std::string_view spell(size_t word) const {
    const int32_t* edge = &edges_[2 * size_t{firsts_[word] - 1}];
    return {lowered_.data() + edge[0], lowered_.data() + edge[1]};
  }

 private:
  void list_ngrams();
  void count_distinct(uint64_t seed);

  size_t ngrams_;
  Buffer<char> lowered_;
  Buffer<int32_t> edges_;       // the start and the end of each word, repeats included
  Buffer<int32_t> word_edges_;  // the same without the n-grams
  Buffer<uint64_t> keys_;
  Buffer<uint32_t> counts_;
  Buffer<uint32_t> firsts_;  // the place of each distinct word among all, from 1
  Buffer<uint32_t> index_;   // open addressing: such a place, or 0
};

}  // namespace schuss
