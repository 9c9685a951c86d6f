#pragma once

#include <optional>
#include <vector>

#include "data/dealing.h"
#include "data/vocabulary.h"
#include "engine/round.h"
#include "formats/block.h"
#include "formats/packed_frame.h"
#include "schuss/cluster.h"

namespace schuss {

// A share is parsed once, before the vocabulary of the whole input is known. So it numbers its tokens and classes
// itself, and its rows wait in frames: its lot. Dealing gives them the final numbers and sends them to their shards.

/// What the driver knows of a lot.
struct LotFacts {
  uint64_t rows = 0;
  uint64_t bytes = 0;  ///< Of its records.
  uint64_t checksum = 0;

  void serialize(auto& archive) { archive(rows, bytes, checksum); }
};

struct LotFrame {
  PackedFrame rows;
  Buffer<uint64_t> new_tokens;  ///< The keys of those that the share has named since the frame before.
  Buffer<uint64_t> new_labels;
  uint32_t first_hashed = 0;

  void serialize(auto& archive) { archive(rows, new_tokens, new_labels, first_hashed); }
};

/// Refers to the share's own vocabularies.
class LotWriter {
 public:
  LotWriter(const Layout& layout, const Vocabulary& vocabulary, const Vocabulary& labels, const TakeBytes& take_frame)
      : layout_(layout), vocabulary_(vocabulary), labels_(labels), take_frame_(take_frame) {}

  /// The block must have been read for Purpose::kPack.
  void add(const Block& block);
  LotFacts finish();

 private:
  void flush();

  Layout layout_;
  const Vocabulary& vocabulary_;
  const Vocabulary& labels_;
  const TakeBytes& take_frame_;
  LotFrame frame_;
  size_t tokens_sent_ = 0;
  size_t labels_sent_ = 0;
  LotFacts facts_;
};

struct DealRequest {
  Schema schema;
  Lent<Vocabulary> vocabulary;
  Lent<Vocabulary> labels;
  std::vector<LotFacts> lots;
  uint64_t shards = 1;

  void serialize(auto& archive) { archive(schema, vocabulary, labels, lots, shards); }
};

/// Cuts the frames of one lot into pieces, which are plain records.
class LotDealer {
 public:
  LotDealer(DealRequest request, size_t lot);

  void deal(std::string_view frame, const Worker::TakePiece& take);
  bool has_dealt_the_known_lot() const { return checksum_ == request_.lots[lot_].checksum; }

 private:
  void renumber();

  DealRequest request_;
  size_t lot_;
  Layout layout_;
  uint64_t row_ = 0;
  uint64_t checksum_ = 0;
  std::vector<uint32_t> slot_of_name_;
  std::vector<uint32_t> code_of_label_{0};
  LotFrame frame_;
  std::vector<const uint32_t*> records_;
  Buffer<uint32_t> piece_;
};

/// Lists the records that lie one after the other in some words. Throws Malformed unless they are whole.
void list_records(const Layout& layout, std::span<const uint32_t> words, std::vector<const uint32_t*>& records);

}  // namespace schuss
