#include "formats/file_parts.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/hash.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

class PartOrigin : public Origin {
 public:
  PartOrigin(std::shared_ptr<const Origin> file, ByteRange range) : file_(std::move(file)), range_(range) {}

  std::string name() const override { return file_->name(); }
  std::optional<uint64_t> size() const override { return range_.end - range_.first; }
  std::unique_ptr<ChunkStream> open(const ReadRequest& request) const override {
    ReadRequest within = request;
    within.part = range_;
    return file_->open(within);
  }

 private:
  std::shared_ptr<const Origin> file_;
  ByteRange range_;
};

/// The lines of a file from some offset on, each with its line feed.
class FileLines {
 public:
  FileLines(const File& file, uint64_t offset, char line_end)
      : file_(file), size_(file.size().value_or(0)), read_to_(std::min(offset, size_)), line_end_(line_end) {}

  /// Empty at the end, and for a line beyond the limit.
  std::string_view next() {
    for (size_t searched = 0;;) {
      if (const size_t end = rest_.find(line_end_, searched); end != std::string_view::npos) {
        const std::string_view line = rest_.substr(0, end + 1);
        rest_.remove_prefix(end + 1);
        return line;
      }
      if (read_to_ == size_ || rest_.size() > kLongestRecordBytes) return {};
      searched = rest_.size();
      const size_t more = std::min<uint64_t>(std::max(kChunkBytes, searched), size_ - read_to_);
      std::ranges::copy(rest_, scratch(spare_, searched + more));
      file_.read_at(std::exchange(read_to_, read_to_ + more), std::span(spare_).subspan(searched));
      std::swap(bytes_, spare_);
      rest_ = {bytes_.data(), bytes_.size()};
    }
  }
  uint64_t position() const { return read_to_ - rest_.size(); }

 private:
  const File& file_;
  uint64_t size_;
  uint64_t read_to_;
  char line_end_;
  Buffer<char> bytes_;
  Buffer<char> spare_;
  std::string_view rest_;
};

/// The course of the quotes under one guess about the first line: that it starts within a quoted cell, or not.
struct QuoteGuess {
  bool is_inside;
  uint64_t record_start;
  std::optional<uint64_t> first_record_start;

  void follow(std::string_view line, uint64_t end, const Source& source, Buffer<char>& text) {
    if (line.find(source.quote) != std::string_view::npos) {
      text.assign(is_inside ? 1 : 0, source.quote);
      text.insert(text.end(), line.begin(), line.end());
      text.back() = '\n';
      is_inside = kernels::whole_records({text.data(), text.size()}, source.separator, source.quote) == 0;
    }
    if (is_inside) return;
    record_start = end;
    first_record_start = first_record_start.value_or(end);
  }
};

}  // namespace

FilePart part_of_files(const Data::Origins& files, size_t index, size_t count) {
  FilePart part;
  std::vector<uint64_t> sizes;
  __uint128_t total = 0;
  for (const auto& file : files) {
    const std::optional<uint64_t> size = file->size();
    if (!size) fail<UsageError>("{} is a pipe, which cannot be split. Name files", printable(file->name()));
    total += sizes.emplace_back(*size);
    part.checksum = hash_bytes(file->name(), part.checksum + *size);
  }
  const auto first = static_cast<uint64_t>(total * index / count);
  const auto end = static_cast<uint64_t>(total * (index + 1) / count);
  uint64_t start = 0;
  for (size_t i = 0; i < files.size(); start += sizes[i++]) {
    const ByteRange range{std::clamp(first, start, start + sizes[i]) - start,
                          std::clamp(end, start, start + sizes[i]) - start};
    if (range.first == range.end) continue;
    if (part.origins.empty()) part.first_byte = range.first;
    part.origins.push_back(std::make_shared<PartOrigin>(files[i], range));
  }
  return part;
}

// Whether a line break lies within quotes shows only from the file's start. But both guesses soon agree on the end of a
// record, or one of them leads to a record that is too long or never ends.
uint64_t record_start_after(const File& file, uint64_t offset, const Source& source) {
  const uint64_t size = file.size().value_or(0);
  FileLines lines(file, offset, source.lone_returns ? '\r' : '\n');
  if (lines.next().empty()) return size;
  const uint64_t start = lines.position();
  if (source.format != Format::kCsv || source.quote == 0) return start;

  std::array<QuoteGuess, 2> guesses = {QuoteGuess{false, start, start}, QuoteGuess{true, start, std::nullopt}};
  Buffer<char> text;
  for (std::string_view line = lines.next(); !line.empty(); line = lines.next()) {
    for (QuoteGuess& guess : guesses) guess.follow(line, lines.position(), source, text);
    if (!guesses[0].is_inside && !guesses[1].is_inside) return lines.position();
    for (size_t i = 0; i < 2; ++i) {
      if (lines.position() - guesses[i].record_start > kLongestRecordBytes)
        return guesses[1 - i].first_record_start.value_or(size);
    }
  }
  // A last line without a line feed may yet close a quote.
  if (lines.position() < size) {
    std::string last(std::min<uint64_t>(size - lines.position(), kLongestRecordBytes), '\0');
    file.read_at(lines.position(), last);
    for (QuoteGuess& guess : guesses) guess.follow(last + '\n', size, source, text);
  }
  if (guesses[0].is_inside == guesses[1].is_inside) return size;
  return guesses[guesses[0].is_inside ? 1 : 0].first_record_start.value_or(size);
}

}  // namespace schuss
