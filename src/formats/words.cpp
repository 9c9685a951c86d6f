#include "formats/words.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "data/token.h"
#include "formats/unicode.h"
#include "kernels/text_scan.h"

namespace schuss {

void WordCounter::count(std::string_view text, uint64_t seed) {
  std::ranges::copy(text, scratch(lowered_, text.size()));
  if (kernels::find_words(lowered_, edges_)) {
    fold_letters(lowered_.data(), lowered_.size());
    kernels::find_words(lowered_, edges_);
  }
  if (ngrams_ > 1) list_ngrams();
  count_distinct(seed);
}

/// The words move up to one space apart, so that a run has one spelling.
void WordCounter::list_ngrams() {
  std::swap(edges_, word_edges_);
  edges_.clear();
  int32_t packed = 0;
  for (size_t word = 0; 2 * word < word_edges_.size(); ++word) {
    const int32_t start = word_edges_[2 * word];
    const int32_t size = word_edges_[2 * word + 1] - start;
    if (word > 0) lowered_[static_cast<size_t>(packed++)] = ' ';
    std::memmove(lowered_.data() + packed, lowered_.data() + start, static_cast<size_t>(size));
    word_edges_[2 * word] = std::exchange(packed, packed + size);
    for (size_t back = 0; back < std::min(ngrams_, word + 1); ++back) {
      edges_.push_back(word_edges_[2 * (word - back)]);
      edges_.push_back(packed);
    }
  }
}

// Whether a word is new is hard to predict, so only a collision takes a branch, and the index is kept mostly empty.
void WordCounter::count_distinct(uint64_t seed) {
  constexpr size_t kRoomyIndex = size_t{1} << 16;
  const size_t words = edges_.size() / 2;
  const size_t mask = std::bit_ceil(std::max(2 * words, std::min(8 * words, kRoomyIndex))) - 1;
  if (mask >= index_.size()) index_ = zeros<uint32_t>(mask + 1);
  uint32_t* index = index_.data();
  uint64_t* keys = scratch(keys_, words + 1);
  uint32_t* counts = scratch(counts_, words + 1);
  uint32_t* firsts = scratch(firsts_, words + 1);
  const char* text = lowered_.data();
  const int32_t* edges = edges_.data();
  keys[0] = 0;
  for (size_t word = 0; word < words; ++word)
    keys[word + 1] = token_key({text + edges[2 * word], text + edges[2 * word + 1]}, seed);
  std::fill_n(counts, words + 1, 0);

  // Each word is counted at its first place, so that no step waits for the one before.
  size_t distinct = 0;
  for (uint32_t place = 1; place <= words; ++place) {
    const uint64_t key = keys[place];
    size_t i = key & mask;
    uint32_t first = index[i];
    while (std::min<uint64_t>(first, keys[first] ^ key) != 0) first = index[i = (i + 1) & mask];
    const uint32_t is_new = first == 0 ? 1 : 0;
    index[i] = first |= place & (0U - is_new);
    ++counts[first];
    firsts[distinct] = place;
    distinct += is_new;
  }
  std::fill_n(index, mask + 1, 0);
  for (size_t i = 0; i < distinct; ++i) {
    keys[i] = keys[firsts[i]];
    counts[i] = std::bit_cast<uint32_t>(static_cast<float>(counts[firsts[i]]));
  }
  keys_.resize(distinct);
  counts_.resize(distinct);
}

}  // namespace schuss
