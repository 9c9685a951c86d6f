#include "formats/byte_stream.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/fail.h"
#include "base/stopwatch.h"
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
    int status = has_header_ ? ISAL_DECOMP_OK : isal_read_gzip_header(&state_, &header_);
    has_header_ = has_header_ || status == ISAL_DECOMP_OK;
    if (has_header_) status = isal_inflate(&state_);
    packed = packed.last(state_.avail_in);
    unpacked = unpacked.subspan(room - state_.avail_out);
    if (status == ISAL_INCORRECT_CHECKSUM) return "its checksum does not match";
    return status == ISAL_DECOMP_OK || status == ISAL_END_INPUT ? nullptr : "it is not valid gzip";
  }
  bool at_boundary() const override { return state_.block_state == ISAL_BLOCK_FINISH; }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    has_header_ = false;
  }

  inflate_state state_{};
  isal_gzip_header header_{};  // isal_inflate() would forget it, were it to come in two pieces
  bool has_header_ = false;
};

class Zstd : public Decompressor {
 public:
  Zstd() {  // as zstd --long needs
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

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

ByteStream::ByteStream(const std::string& path, const std::atomic<bool>* stop, Pace pace)
    : file_(File::open(path)),
      name_(file_->name()),
      is_pipe_(!file_->size()),
      stop_(stop),
      pace_(is_pipe_ || pace == Pace::kFollowed ? pace : Pace::kWhole) {
  if (is_pipe_) file_->widen_pipe();
  if (starts_with("\x1f\x8b")) {
    decompressor_ = std::make_unique<Gzip>();
  } else if (starts_with("\x28\xb5\x2f\xfd") || starts_with_skippable_frame()) {
    decompressor_ = std::make_unique<Zstd>();
  } else {
    return;
  }
  packed_.resize(size_t{128} << 10);
  std::ranges::copy(peeked_, packed_.begin());
  packed_left_ = std::span(packed_).first(peeked_.size());
  peeked_.clear();
}

ByteStream::ByteStream(std::string_view bytes, std::string name) : memory_(bytes), name_(std::move(name)) {}

ByteStream::~ByteStream() = default;

bool ByteStream::starts_with(std::string_view prefix) {
  while (peeked_.size() < prefix.size() && prefix.starts_with(peeked_)) {
    std::string more(prefix.size() - peeked_.size(), '\0');
    more.resize(read_contents(more));
    peeked_ += more;
    if (!paused_ || stopped_) break;
  }
  return peeked_.starts_with(prefix);
}

/// Of zstd, whose magic numbers for them run from 0x184D2A50 to 0x184D2A5F. pzstd starts with one.
bool ByteStream::starts_with_skippable_frame() {
  return !peeked_.empty() && (peeked_[0] & 0xf0) == 0x50 && starts_with(peeked_.substr(0, 1) + "\x2a\x4d\x18");
}

size_t ByteStream::read(std::span<char> into) {
  const size_t known = peeked_.copy(into.data(), into.size());
  peeked_.erase(0, known);
  return known + read_contents(into.subspan(known));
}

size_t ByteStream::read_contents(std::span<char> into) {
  paused_ = false;
  return decompressor_ ? unpack(into) : read_file(into);
}

void ByteStream::keep_only(uint64_t first, uint64_t end) {
  kept_ = {first, end};
  bytes_read_ = 0;
  peeked_.clear();
}

size_t ByteStream::read_file(std::span<char> into) {
  size_t size = memory_.copy(into.data(), into.size());
  memory_.remove_prefix(size);
  if (is_pipe_) {
    size = read_pipe(into);
  } else if (pace_ == Pace::kFollowed) {
    size = read_followed(into);
  } else if (file_ && kept_) {
    size = std::min<uint64_t>(into.size(), kept_->second - kept_->first);
    file_->read_at(std::exchange(kept_->first, kept_->first + size), into.first(size));
  } else if (file_) {
    for (size_t count = 1; count > 0 && size < into.size(); size += count) count = file_->read_some(into.subspan(size));
  }
  bytes_read_ += size;
  is_idle_ = size == 0;
  return size;
}

/// A live read waits long only after one that gave nothing, by when its caller has dealt with all earlier rows.
size_t ByteStream::read_pipe(std::span<char> into) {
  constexpr int kGatheringMilliseconds = 3;
  Stopwatch gathering;
  size_t size = 0;
  while (size < into.size() && !stopped_ && !paused_) {
    const bool readable = file_->readable_within(is_live() && (size > 0 || !is_idle_) ? kGatheringMilliseconds : 100);
    stopped_ =
        stop_ != nullptr && stop_->load();  // also when the writer has gone: Ctrl-C ends it too, perhaps in mid-row
    paused_ = !readable && is_live();
    if (!readable || stopped_) continue;
    if (size == 0) gathering = {};
    const size_t count = file_->read_some(into.subspan(size));
    if (count == 0) break;
    size += count;
    paused_ = is_live() && gathering.seconds() > kGatheringMilliseconds * 1e-3;
  }
  return size;
}

/// It ends once another file has taken its name and it has nothing more itself, or when it is cut short in place.
size_t ByteStream::read_followed(std::span<char> into) {
  constexpr size_t kRememberedBytes = 256;
  if (is_idle_) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  stopped_ = stop_ != nullptr && stop_->load();
  if (stopped_ || was_rewritten()) return 0;
  const bool is_replaced = file_->was_replaced();
  const size_t size = file_->read_some(into);
  paused_ = size > 0 || !is_replaced;
  const size_t kept = std::min(size, kRememberedBytes);
  last_bytes_.append(into.data() + size - kept, kept);
  last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kRememberedBytes));
  return size;
}

/// Its size alone cannot tell, as it may have grown again.
bool ByteStream::was_rewritten() const {
  std::string now(last_bytes_.size(), '\0');
  return file_->read_some_at(bytes_read_ - now.size(), now) != now.size() || now != last_bytes_;
}

size_t ByteStream::unpack(std::span<char> into) {
  std::span<char> room = into;
  while (!room.empty()) {
    if (packed_left_.empty() && !paused_) packed_left_ = std::span(packed_).first(read_file(packed_));
    const bool exhausted = packed_left_.empty();
    const size_t room_before = room.size();
    const char* fault = decompressor_->run(packed_left_, room);
    if (fault == nullptr && exhausted && room.size() == room_before) {
      if (decompressor_->at_boundary() || stopped_ || paused_) break;
      fault = "it is cut short";
    }
    if (fault != nullptr) fail("cannot unpack {}: {}. Copy or compress it again", printable(name()), fault);
  }
  return into.size() - room.size();
}

}  // namespace schuss
