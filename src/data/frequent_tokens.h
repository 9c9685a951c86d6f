#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/token.h"

namespace schuss {

/// Keeps the text of frequent tokens in bounded memory. Each bucket holds a majority vote (Boyer and Moore) among
/// the tokens that fall into it.
class FrequentTokens {
 public:
  void vote(uint64_t key, uint32_t field, std::string_view text);
  /// The tokens that lead their bucket by two votes or more.
  TokenList winners() const;
  void add_winners(const TokenList& tokens);

 private:
  static constexpr size_t kBuckets = size_t{1} << 15;
  struct Bucket {
    uint64_t key = 0;
    uint32_t votes = 0;
    uint32_t field = 0;
    std::string text;
  };
  std::vector<Bucket> buckets_;
};

}  // namespace schuss
