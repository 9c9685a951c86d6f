#include "formats/packed_rows.h"

#include "base/archive.h"
#include "formats/packed_frame.h"

namespace schuss {

PackedReader::PackedReader(const std::string& name, ReadBytes read) : frames_(kPackedRows, name, std::move(read)) {
  Buffer<char> bytes;
  frames_.read_frame(bytes);
  auto header = std::make_shared<PackedHeader>();
  unpacking(name, [&] {
    ArchiveReader({bytes.data(), bytes.size()})(*header);
    header->schema.check();
    header->vocabulary.check(header->schema);
    header->labels.check_is_for_labels();
  });
  header_ = std::move(header);
}

bool PackedReader::next_frame(Buffer<char>& bytes) {
  if (frames_read_ == header_->frames) {
    frames_.expect_end();
    return false;
  }
  frames_.read_frame(bytes);
  ++frames_read_;
  return true;
}

void PackedFrame::add(const Block& block, const Layout& layout, uint32_t first_hashed) {
  unlabelled += block.unlabelled;
  skipped += block.bad_rows.size();
  size_t copy = words.size();
  words.resize(copy + block.words.size());
  auto open = block.open_slots.begin();
  for (const uint32_t* record : block.records) {
    const auto start = static_cast<size_t>(record - block.words.data());
    const size_t size = layout.words(record);
    std::copy_n(record, size, &words[copy]);
    for (; open != block.open_slots.end() && open->word < start + size; ++open) {
      if (open->word < start || block.words[open->word] < first_hashed) continue;
      words[copy + open->word - start] = first_hashed + static_cast<uint32_t>(keys.size());
      keys.push_back(block.new_tokens.key(open->token));
      fields.push_back(block.new_tokens.field(open->token));
    }
    copy += size;
  }
  words.resize(copy);
}

void PackedWriter::add(const Block& block, const Vocabulary& vocabulary) {
  PackedFrame frame;
  frame.add(block, layout_, vocabulary.hashed().first);
  ArchiveWriter archive;
  archive(frame);
  write_frame(archive.bytes(), ++frames_, [&](std::string_view bytes) { waiting_.write(bytes); });
}

void PackedWriter::finish(PackedHeader header, AtomicFile& output) {
  const WriteBytes write = [&](std::string_view bytes) { output.write(bytes); };
  header.frames = frames_;
  ArchiveWriter archive;
  archive(header);
  write_envelope(kPackedRows, write);
  write_frame(archive.bytes(), 0, write);
  const uint64_t size = waiting_.size().value_or(0);
  Buffer<char> piece;
  for (uint64_t offset = 0; offset < size; offset += piece.size()) {
    piece.resize(std::min<uint64_t>(size - offset, uint64_t{1} << 20));
    waiting_.read_at(offset, piece);
    write({piece.data(), piece.size()});
  }
  output.commit();
}

}  // namespace schuss
