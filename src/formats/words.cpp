#include "formats/words.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "data/token.h"

namespace schuss {
namespace {

constexpr bool is_in_word(char lower) {
  return (lower >= 'a' && lower <= 'z') || is_digit(lower) || lower == '_' || static_cast<unsigned char>(lower) >= 0x80;
}

void blank_out(char* text, size_t size, std::string_view lead, size_t length) {
  const std::string_view all(text, size);
  for (size_t at = all.find(lead); at != std::string_view::npos; at = all.find(lead, at + 1)) {
    std::memset(text + at, ' ', std::min(length, size - at));
  }
}

}  // namespace

const std::vector<WordCounter::Word>& WordCounter::count(char* text, size_t size, uint64_t seed) {
  words_.clear();
  index_.assign(std::bit_ceil(ngrams_ * (size + 2)), 0);  // at most every second byte starts a word
  unsigned all_bits = 0;
  for (size_t i = 0; i < size; ++i) {
    const char lower = to_lower(text[i]);
    all_bits |= static_cast<unsigned char>(lower);
    text[i] = is_in_word(lower) ? lower : ' ';
  }
  if (all_bits >= 0x80) {
    blank_out(text, size, "\xe2\x80", 3);  // U+2000 to U+203F
    blank_out(text, size, "\xc2\xa0", 2);
  }
  const std::string_view all(text, size);
  starts_.clear();
  size_t packed = 0;
  for (size_t start = all.find_first_not_of(' '); start < size; start = all.find_first_not_of(' ', start)) {
    const size_t end = std::min(all.find(' ', start), size);
    if (ngrams_ == 1) {
      add(text, start, end, seed);
    } else {  // words move up to one space apart, so that a run has one spelling
      if (packed > 0) text[packed++] = ' ';
      std::memmove(text + packed, text + start, end - start);
      starts_.push_back(packed);
      packed += end - start;
      for (size_t n = 1; n <= std::min(ngrams_, starts_.size()); ++n)
        add(text, starts_[starts_.size() - n], packed, seed);
    }
    start = end;
  }
  return words_;
}

void WordCounter::add(const char* text, size_t start, size_t end, uint64_t seed) {
  const uint64_t key = token_key({text + start, end - start}, seed);
  size_t i = key & (index_.size() - 1);
  while (index_[i] != 0 && words_[index_[i] - 1].key != key) i = (i + 1) & (index_.size() - 1);
  if (index_[i] == 0) {
    words_.push_back({key, static_cast<uint32_t>(start), static_cast<uint32_t>(end - start), 0});
    index_[i] = static_cast<uint32_t>(words_.size());
  }
  ++words_[index_[i] - 1].count;
}

}  // namespace schuss
