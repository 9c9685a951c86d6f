#include "server/lesson_log.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/archive.h"
#include "base/fail.h"
#include "base/hash.h"
#include "base/sealed_file.h"
#include "base/text.h"

namespace schuss::server {
namespace {

constexpr FileKind kLessonLog{"\x89SCHLOG\n", 1, "the log of a schuss server"};

template <class T>
std::span<char> raw_bytes(T& value) {
  return {reinterpret_cast<char*>(&value), sizeof value};
}

uint64_t contents_hash(std::string_view note, std::string_view body) { return hash_bytes(body, hash_bytes(note)); }

}  // namespace

LessonLog::LessonLog(File file, Header header, uint64_t start)
    : file_(std::move(file)), header_(std::move(header)), start_(start), end_(start), durable_end_(start) {}

LessonLog LessonLog::create(const std::string& path, const Header& header) {
  ArchiveWriter archive;
  archive(header);
  AtomicFile file(path);
  const WriteBytes write = [&](std::string_view bytes) { file.write(bytes); };
  write_envelope(kLessonLog, write);
  write_frame(archive.bytes(), 0, write);
  file.commit();
  using std::filesystem::perms;
  std::error_code ignored;  // not every file system has permissions
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write, ignored);  // it will hold users' rows
  return open(path, true);
}

LessonLog LessonLog::open(const std::string& path, bool writes) {
  File file = writes ? File::open_to_change(path) : File::open(path);
  uint64_t offset = 0;
  FrameReader frames(kLessonLog, path, [&](std::span<char> into) {
    const size_t size = file.read_some_at(offset, into);
    offset += size;
    return size;
  });
  Buffer<char> bytes;
  frames.read_frame(bytes);
  Header header;
  unpacking(path, [&] { ArchiveReader({bytes.data(), bytes.size()})(header); });
  return {std::move(file), std::move(header), offset};
}

/// It depends on the log and the place, so that no bytes of a body or of an older log pass for an entry.
uint64_t LessonLog::hash_of(const EntryHead& head, uint64_t offset) const {
  return hash_bytes({reinterpret_cast<const char*>(&head), offsetof(EntryHead, own_hash)}, header_.id + offset);
}

uint64_t LessonLog::replay(uint64_t most, const std::function<void(std::string_view, std::string_view)>& visit) {
  const uint64_t size = file_.size().value_or(0);
  end_ = start_;
  Buffer<char> bytes;
  for (entries_ = 0; entries_ < most && end_ < size; ++entries_) {
    EntryHead head{};
    const bool has_head = file_.read_some_at(end_, raw_bytes(head)) == sizeof head && end_ + sizeof head <= size &&
                          head.own_hash == hash_of(head, end_);
    const bool is_whole = has_head && std::max({head.note_size, head.body_size, head.note_size + head.body_size}) <=
                                          size - end_ - sizeof head;
    if (is_whole) file_.read_at(end_ + sizeof head, {scratch(bytes, head.note_size + head.body_size), bytes.size()});
    const std::string_view contents(bytes.data(), bytes.size());
    if (!is_whole ||
        head.contents_hash != contents_hash(contents.substr(0, head.note_size), contents.substr(head.note_size))) {
      check_is_torn_end(size);
      torn_bytes_ = size - end_;
      break;
    }
    visit(contents.substr(0, head.note_size), contents.substr(head.note_size));
    end_ += sizeof head + bytes.size();
  }
  return entries_;
}

/// A power cut may leave any part of what was not yet durable. A later entry tells whether this one was.
void LessonLog::check_is_torn_end(uint64_t size) const {
  constexpr size_t kWindow = size_t{1} << 20;
  std::string window;
  for (uint64_t first = end_ + 1; first + sizeof(EntryHead) <= size; first += kWindow) {
    window.resize(std::min<uint64_t>(kWindow + sizeof(EntryHead) - 1, size - first));
    file_.read_at(first, window);
    for (size_t at = 0; at + sizeof(EntryHead) <= window.size(); ++at) {
      EntryHead head{};
      std::memcpy(&head, &window[at], sizeof head);
      if (head.durable_end <= end_ || head.durable_end > first + at || head.own_hash != hash_of(head, first + at))
        continue;
      fail(
          "{} is damaged at byte {}, after {}. Restore it from a copy, or cut it to that size to go on without the "
          "rest",
          printable(file_.name()), end_, counted(entries_, "request"));
    }
  }
}

void LessonLog::settle() {
  file_.resize(end_);
  file_.sync();
  durable_end_ = end_;
}

void LessonLog::append(std::string_view note, std::string_view body) {
  EntryHead head{note.size(), body.size(), durable_end_, contents_hash(note, body), 0};
  head.own_hash = hash_of(head, end_);
  try {
    file_.write_at(end_, std::string(raw_bytes(head).data(), sizeof head).append(note));
    file_.write_at(end_ + sizeof head + note.size(), body);
  } catch (const Error& error) {
    file_.resize(end_);
    throw LogFailure(error.what());
  }
  constexpr size_t kWorthStarting = size_t{64} << 10;  // the disk then works while the rows are learned
  if (body.size() >= kWorthStarting) file_.start_sync(end_);
  end_ += sizeof head + note.size() + body.size();
  ++entries_;
}

void LessonLog::sync() {
  if (durable_end_ == end_) return;
  file_.sync();
  durable_end_ = end_;
}

}  // namespace schuss::server
