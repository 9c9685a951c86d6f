#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "data/token.h"
#include "formats/source.h"

namespace schuss {

struct BadRow {
  size_t line;          ///< In the chunk, from 0.
  std::string column;   ///< Such as "column 3 ('age')". May be empty.
  std::string problem;  ///< What is wrong and what to do.
  size_t rows_before = 0;
};

/// A token whose slot the parser could not know. It gets one when the block's turn comes.
struct OpenSlot {
  uint32_t word;   ///< Where the slot goes.
  uint32_t token;  ///< In Block::new_tokens.
};

/// The same for the spelling of a class.
struct OpenLabel {
  size_t row;
  size_t line;
  uint64_t key;
  std::string text;
};

/// The records of one chunk.
struct Block {
  std::shared_ptr<const Source> source;
  bool is_first = false;
  uint64_t input_position = 0;
  size_t lines = 0;

  Buffer<uint32_t> words;
  Buffer<uint32_t> starts;  ///< Of each record in `words`.
  Buffer<const uint32_t*> records;
  std::vector<std::string> tags;  ///< One for each record, when predicting from VW's format.

  size_t unlabelled = 0;
  std::string footer;
  std::vector<BadRow> bad_rows;

  TokenList new_tokens;
  std::vector<OpenSlot> open_slots;
  std::vector<OpenLabel> open_labels;
  TokenList hashed_sample;  ///< Some of the tokens that were hashed.
  uint32_t highest_direct_slot = 0;

  void reset(const Chunk& chunk) {
    source = chunk.source;
    is_first = chunk.is_first;
    footer = chunk.footer;
    input_position = chunk.input_position;
    lines = unlabelled = highest_direct_slot = 0;
    words.clear();
    starts.clear();
    tags.clear();
    bad_rows.clear();
    new_tokens.clear();
    open_slots.clear();
    open_labels.clear();
    hashed_sample.clear();
  }

  /// Adds a record of this many words and returns where it starts.
  uint32_t add_record(size_t size) {
    starts.push_back(static_cast<uint32_t>(words.size()));
    words.resize(words.size() + size);
    return starts.back();
  }
};

}  // namespace schuss
