#include "base/sealed_file.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "failure.h"

namespace schuss::test {
namespace {

using Frames = std::vector<std::string>;
using testing::HasSubstr;

constexpr FileKind kNoteKind{.magic = "testnote", .version = 2, .description = "a note"};
constexpr size_t kEnvelopeBytes = 12;

std::string seal(const Frames& frames, const FileKind& kind = kNoteKind) {
  std::string bytes;
  const WriteBytes append = [&](std::string_view part) { bytes += part; };
  write_envelope(kind, append);
  for (size_t i = 0; i < frames.size(); ++i) write_frame(frames[i], i, append);
  return bytes;
}

Frames unseal(std::string_view bytes, size_t count) {
  FrameReader reader(kNoteKind, "my.note", [&](std::span<char> into) {
    const size_t size = bytes.copy(into.data(), into.size());
    bytes.remove_prefix(size);
    return size;
  });
  Frames frames;
  Buffer<char> frame;
  while (frames.size() < count) {
    reader.read_frame(frame);
    frames.emplace_back(frame.begin(), frame.end());
  }
  reader.expect_end();
  return frames;
}

std::string failure_to_unseal(const std::string& bytes, size_t count) {
  return failure_of([&] { unseal(bytes, count); });
}

TEST(SealedFile, FramesComeBack) {
  const Frames frames = {"first", "", std::string(100'000, '\0'), "last"};
  EXPECT_EQ(unseal(seal(frames), 4), frames);
}

TEST(SealedFile, AChangeToAnyByteIsAnErrorThatNamesTheFile) {
  const std::string bytes = seal({"one", "two"});
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ (0x10 << (i % 4)));
    EXPECT_THAT(failure_to_unseal(damaged, 2), HasSubstr("my.note")) << i;
  }
}

TEST(SealedFile, AnyOtherLengthIsAnError) {
  const std::string bytes = seal({"one", "two"});
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT(failure_to_unseal(bytes.substr(0, size), 2), HasSubstr(size < 8 ? "is not a note" : "cut short"));
  }
  EXPECT_THAT(failure_to_unseal(bytes + '\0', 2), HasSubstr("bytes after its end"));
}

TEST(SealedFile, FramesCannotChangePlaces) {
  const std::string bytes = seal({"one", "two"});
  const size_t frame_bytes = (bytes.size() - kEnvelopeBytes) / 2;
  const std::string swapped = bytes.substr(0, kEnvelopeBytes) + bytes.substr(kEnvelopeBytes + frame_bytes) +
                              bytes.substr(kEnvelopeBytes, frame_bytes);
  EXPECT_THAT(failure_to_unseal(swapped, 2), HasSubstr("checksum"));
}

TEST(SealedFile, ReadsOlderVersionsButNoNewerOnes) {
  EXPECT_EQ(unseal(seal({"old"}, {kNoteKind.magic, 1}), 1), Frames{"old"});
  EXPECT_THAT(failure_to_unseal(seal({"new"}, {kNoteKind.magic, 3}), 1), HasSubstr("Upgrade"));
}

}  // namespace
}  // namespace schuss::test
