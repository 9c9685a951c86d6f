#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace schuss {

/// Splits text into its distinct words: runs of letters and digits, with A to Z in lower case. Every character
/// beyond ASCII is a letter, except for no-break spaces and general punctuation.
class WordCounter {
 public:
  struct Word {
    uint64_t key;
    uint32_t start;  ///< In the text.
    uint32_t size;
    float count;
  };

  /// Each run of up to `ngrams` words counts as a word too.
  explicit WordCounter(size_t ngrams) : ngrams_(ngrams) {}

  /// Changes the text, which must lie in a Buffer. The result is valid until the next call.
  const std::vector<Word>& count(char* text, size_t size, uint64_t seed);

 private:
  void add(const char* text, size_t start, size_t end, uint64_t seed);

  size_t ngrams_;
  std::vector<size_t> starts_;  // of the words so far
  std::vector<Word> words_;
  std::vector<uint32_t> index_;  // open addressing: a position in `words_` plus 1
};

}  // namespace schuss
