#pragma once

// Packed rows: parsed records in a sealed file. docs/file-formats.md has the layout.

#include <cstdint>
#include <memory>
#include <string>

#include "base/file.h"
#include "base/sealed_file.h"
#include "formats/parser.h"

namespace schuss {

inline constexpr FileKind kPackedRows{"\x89SCHROWS", 1, "a file of packed rows"};

struct PackedHeader {
  Schema schema;
  Vocabulary vocabulary;
  Vocabulary labels;
  uint64_t frames = 0;

  void serialize(auto& archive) { archive(schema, vocabulary, labels, frames); }
};

class PackedReader {
 public:
  PackedReader(const std::string& name, ReadBytes read);

  const std::shared_ptr<const PackedHeader>& header() const { return header_; }
  /// Returns false at the end.
  bool next_frame(Buffer<char>& bytes);

 private:
  FrameReader frames_;
  std::shared_ptr<const PackedHeader> header_;
  uint64_t frames_read_ = 0;
};

/// The header needs the whole vocabulary, so the frames wait in a temporary file.
class PackedWriter {
 public:
  explicit PackedWriter(const Layout& layout) : layout_(layout) {}

  /// The block must have been read for Purpose::kPack.
  void add(const Block& block, const Vocabulary& vocabulary);
  void finish(PackedHeader header, AtomicFile& output);

 private:
  Layout layout_;
  File waiting_ = File::temporary();
  uint64_t frames_ = 0;
};

/// Translates packed records to the schema and the vocabulary of the run, as if their text were parsed again.
std::unique_ptr<Parser> make_packed_parser(const ParseSetup& setup);

}  // namespace schuss
