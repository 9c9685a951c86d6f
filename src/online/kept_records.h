#pragma once

#include "formats/parser.h"

namespace schuss {

/// Copies of records, with their tokens in place of slots, so that any vocabulary can take them.
class KeptRecords {
 public:
  size_t size() const { return row_ends_.size(); }

  /// The block must have been parsed with an empty vocabulary, which left every token open.
  void add(const Block& block, size_t row, const Layout& layout);
  void add(const KeptRecords& other, size_t row);
  void truncate(size_t rows);
  size_t words(size_t first, size_t end) const { return start_of(end).word - start_of(first).word; }
  size_t words(size_t row) const { return words(row, row + 1); }

  /// Adds the record to a block as a parser would, apart from its label.
  void copy_to(Block& block, size_t row, const ParseSetup& setup) const;

  /// Throws Malformed unless stored rows suit the schema.
  void check(const Schema& schema) const;
  void serialize(auto& archive) { archive(words_, token_words_, tokens_, row_ends_); }

 private:
  struct Position {
    uint64_t word = 0;
    uint64_t token = 0;
    uint32_t highest_direct_slot = 0;

    void serialize(auto& archive) { archive(word, token, highest_direct_slot); }
  };

  Position start_of(size_t row) const { return row > 0 ? row_ends_[row - 1] : Position{}; }

  Buffer<uint32_t> words_;
  Buffer<uint32_t> token_words_;  // where in its record each token's slot goes
  TokenList tokens_;
  std::vector<Position> row_ends_;
};

}  // namespace schuss
