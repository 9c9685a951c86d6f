#include "base/sealed_file.h"

#include <algorithm>

#include "base/fail.h"
#include "base/hash.h"
#include "base/memory_limit.h"
#include "base/text.h"

namespace schuss {
namespace {

template <class Number>
std::span<char> bytes_of(Number& number) {
  return {reinterpret_cast<char*>(&number), sizeof number};
}

template <class Number>
void write_number(Number number, const WriteBytes& write) {
  write({bytes_of(number).data(), sizeof number});
}

}  // namespace

void write_envelope(const FileKind& kind, const WriteBytes& write) {
  write(kind.magic);
  write_number(kind.version, write);
}

void write_frame(std::string_view bytes, uint64_t position, const WriteBytes& write) {
  write_number(uint64_t{bytes.size()}, write);
  write(bytes);
  write_number(hash_bytes(bytes, position), write);
}

FrameReader::FrameReader(const FileKind& kind, std::string name, ReadBytes read)
    : kind_(kind), name_(std::move(name)), read_(std::move(read)) {
  std::string magic(kind.magic.size(), '\0');
  magic.resize(read_(magic));
  if (magic != kind.magic) fail("{} is not {}", printable(name_), kind.description);
  uint32_t version = 0;
  read_exactly(bytes_of(version));
  if (version == 0 || version > kind.version) {
    fail("{} has format version {}, and this schuss reads up to version {}. Upgrade schuss, unless the file is damaged",
         printable(name_), version, kind.version);
  }
}

void FrameReader::read_frame(Buffer<char>& bytes) {
  uint64_t size = 0;
  read_exactly(bytes_of(size));
  constexpr size_t kFirstPiece = size_t{64} << 20;
  if (size > kFirstPiece && size > memory_limit()) {
    fail("{} is damaged, or too large for this machine: it claims {} MiB", printable(name_), with_commas(size >> 20));
  }
  bytes.clear();
  while (bytes.size() < size) {  // in pieces, so that a damaged length cannot claim all memory
    const size_t have = bytes.size();
    bytes.resize(std::min<uint64_t>(size, std::max<size_t>(4 * have, kFirstPiece)));
    read_exactly(std::span(bytes).subspan(have));
  }
  uint64_t checksum = 0;
  read_exactly(bytes_of(checksum));
  if (checksum != hash_bytes({bytes.data(), bytes.size()}, position_++))
    fail_damaged(name_, "its checksum does not match");
}

void FrameReader::expect_end() {
  char extra = 0;
  if (read_(bytes_of(extra)) != 0) fail_damaged(name_, "there are bytes after its end");
}

void FrameReader::read_exactly(std::span<char> into) {
  if (read_(into) != into.size()) fail_damaged(name_, "it is cut short");
}

void fail_damaged(std::string_view name, std::string_view symptom) {
  fail("{} is damaged: {}. Restore it from a copy or make it again", printable(name), symptom);
}

}  // namespace schuss
