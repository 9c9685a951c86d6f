#include "data/frequent_tokens.h"

namespace schuss {

void FrequentTokens::vote(uint64_t key, uint32_t field, std::string_view text) {
  buckets_.resize(kBuckets);
  Bucket& bucket = buckets_[(key >> 32) % kBuckets];
  if (bucket.votes == 0 && bucket.key != key) {
    bucket.key = key;
    bucket.field = field;
    bucket.text = text;
  }
  if (bucket.key != key) {
    --bucket.votes;
  } else if (bucket.votes < UINT32_MAX) {
    ++bucket.votes;
  }
}

TokenList FrequentTokens::winners() const {
  TokenList tokens;
  for (const Bucket& bucket : buckets_) {
    if (bucket.votes >= 2) tokens.add(bucket.key, bucket.field, bucket.text);
  }
  return tokens;
}

void FrequentTokens::add_winners(const TokenList& tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    for (int votes = 0; votes < 4; ++votes) vote(tokens.key(i), tokens.field(i), tokens.text(i));
  }
}

}  // namespace schuss
