#include "formats/byte_stream.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {

class Decompressor {
 public:
  virtual ~Decompressor() = default;
  /// Advances both spans. Returns what is wrong with the input, or null.
  virtual const char* run(std::span<char>& packed, std::span<char>& unpacked) = 0;
  /// Whether the input may end here.
  virtual bool at_boundary() const = 0;
};

namespace {

class Gzip : public Decompressor {
 public:
  Gzip() { start_member(); }

  const char* run(std::span<char>& packed, std::span<char>& unpacked) override {
    if (at_boundary()) {  // a gzip file is any number of members, and tape archivers pad it with zeros
      while (!packed.empty() && packed.front() == 0) packed = packed.subspan(1);
      if (packed.empty()) return nullptr;
      start_member();
    }
    state_.next_in = reinterpret_cast<uint8_t*>(packed.data());
    state_.avail_in = static_cast<uint32_t>(packed.size());
    state_.next_out = reinterpret_cast<uint8_t*>(unpacked.data());
    state_.avail_out = static_cast<uint32_t>(std::min<size_t>(unpacked.size(), UINT32_MAX));
    const uint32_t room = state_.avail_out;
    const int status = isal_inflate(&state_);
    packed = packed.last(state_.avail_in);
    unpacked = unpacked.subspan(room - state_.avail_out);
    if (status == ISAL_INCORRECT_CHECKSUM) return "its checksum does not match";
    return status == ISAL_DECOMP_OK ? nullptr : "it is not valid gzip";
  }
  bool at_boundary() const override { return state_.block_state == ISAL_BLOCK_FINISH; }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  inflate_state state_{};
};

class Zstd : public Decompressor {
 public:
  const char* run(std::span<char>& packed, std::span<char>& unpacked) override {
    if (at_boundary_ && packed.empty()) return nullptr;
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    ZSTD_outBuffer out{unpacked.data(), unpacked.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    packed = packed.subspan(in.pos);
    unpacked = unpacked.subspan(out.pos);
    at_boundary_ = status == 0;
    return ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr;
  }
  bool at_boundary() const override { return at_boundary_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool at_boundary_ = false;
};

}  // namespace

ByteStream::ByteStream(const std::string& path, const std::atomic<bool>* stop)
    : file_(File::open(path)), name_(file_->name()), is_pipe_(!file_->size()), stop_(stop) {
  if (is_pipe_) file_->widen_pipe();
  if (starts_with("\x1f\x8b")) {
    decompressor_ = std::make_unique<Gzip>();
  } else if (starts_with("\x28\xb5\x2f\xfd") || starts_with("\x50\x2a\x4d\x18")) {  // pzstd starts with the second
    decompressor_ = std::make_unique<Zstd>();
  } else {
    return;
  }
  packed_.resize(size_t{128} << 10);
  std::ranges::copy(peeked_, packed_.begin());
  // ISA-L must see a gzip header in one piece.
  const size_t size = peeked_.size() + read_file(std::span(packed_).subspan(peeked_.size()));
  packed_left_ = std::span(packed_).first(size);
  peeked_.clear();
}

ByteStream::ByteStream(std::string_view bytes, std::string name) : memory_(bytes), name_(std::move(name)) {}

ByteStream::~ByteStream() = default;

bool ByteStream::starts_with(std::string_view prefix) {
  if (peeked_.size() < prefix.size()) {
    std::string start(prefix.size(), '\0');
    start.resize(read(start));
    peeked_ = std::move(start);
  }
  return peeked_.starts_with(prefix);
}

size_t ByteStream::read(std::span<char> into) {
  const size_t known = peeked_.copy(into.data(), into.size());
  peeked_.erase(0, known);
  return known + (decompressor_ ? unpack(into.subspan(known)) : read_file(into.subspan(known)));
}

size_t ByteStream::read_file(std::span<char> into) {
  size_t size = memory_.copy(into.data(), into.size());
  memory_.remove_prefix(size);
  while (file_ && size < into.size() && !stopped_) {
    if (is_pipe_ && stop_ != nullptr) {
      const bool readable = file_->readable_within(100);
      stopped_ = stop_->load();  // also when the writer has gone: Ctrl-C ends it too, perhaps in mid-row
      if (!readable || stopped_) continue;
    }
    const size_t count = file_->read_some(into.subspan(size));
    if (count == 0) break;
    size += count;
  }
  bytes_read_ += size;
  return size;
}

size_t ByteStream::unpack(std::span<char> into) {
  std::span<char> room = into;
  while (!room.empty()) {
    if (packed_left_.empty()) packed_left_ = std::span(packed_).first(read_file(packed_));
    const bool exhausted = packed_left_.empty();
    const size_t room_before = room.size();
    const char* fault = decompressor_->run(packed_left_, room);
    if (fault == nullptr && exhausted && room.size() == room_before) {
      if (decompressor_->at_boundary() || stopped_) break;
      fault = "it is cut short";
    }
    if (fault != nullptr) fail("cannot unpack {}: {}. Copy or compress it again", printable(name()), fault);
  }
  return into.size() - room.size();
}

}  // namespace schuss
