#include "formats/input.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"
#include "data/input_limits.h"
#include "formats/byte_stream.h"
#include "formats/packed_rows.h"
#include "formats/sniff.h"
#include "formats/sniff_table.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = size_t{128} << 10;  // with its cuts and its records, it stays in the second-level cache
constexpr size_t kHeadBytes = size_t{2} << 20;

void list_folder(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), fs::directory_iterator{});
  if (error) fail("cannot read {}: {}", printable(folder.string()), error.message());
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename().string();
    if (name.starts_with('.') || name.starts_with('_')) continue;
    if (fs::is_directory(entry, error)) {
      list_folder(entry, files);
    } else {
      files.push_back(entry.string());
    }
  }
}

}  // namespace

std::vector<std::string> list_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const size_t before = files.size();
    std::error_code error;
    if (path != "-" && fs::is_directory(path, error)) {
      list_folder(path, files);
      if (files.size() == before) fail("the folder {} has no files", printable(path));
    } else {
      if (error) fail("cannot read {}: {}", printable(path), error.message());
      files.push_back(path);
    }
  }
  return files;
}

/// Cuts one file into chunks.
class Input::OpenFile {
 public:
  OpenFile(const std::string& path, const Options& options, const std::atomic<bool>* stop,
           std::optional<Format> expected)
      : stream_(path, stop), source_(std::make_shared<Source>()) {
    source_->name = stream_.name();
    if (stream_.starts_with(kPackedRows.magic)) {
      packed_.emplace(source_->name, [this](std::span<char> into) { return stream_.read(into); });
      source_->packed = packed_->header();
      source_->format = source_->packed->schema.format;
      return;
    }
    read_more(rest_, kChunkBytes);
    if (text_of(rest_).starts_with("\xef\xbb\xbf")) drop_start(3);
    check_is_text(text_of(rest_), source_->name);
    if (ended_ && trim(text_of(rest_)).empty()) rest_.clear();  // as empty as a file without bytes, and of no format
    source_->lone_returns = text_of(rest_).find('\n') >= rest_.size() - 1 && std::ranges::count(rest_, '\r') > 1;
    if (source_->lone_returns) std::ranges::replace(rest_, '\r', '\n');
    constexpr int kFewestLines = 4;
    while (!ended_ && std::ranges::count(rest_, '\n') < kFewestLines && rest_.size() < kLongestRecordBytes)
      read_more(rest_, rest_.size());
    drop_start(sniff(text_of(rest_).substr(0, text_of(rest_).rfind('\n') + 1), ended_, options, expected, *source_));
  }

  const Source& source() const { return *source_; }
  uint64_t bytes_read() const { return stream_.bytes_read(); }

  bool next(Chunk& chunk) {
    chunk.source = source_;
    chunk.is_first = std::exchange(is_first_, false);
    if (packed_) return packed_->next_frame(chunk.bytes);
    chunk.bytes.resize(rest_.size());
    std::ranges::copy(rest_, chunk.bytes.begin());
    if (rest_.size() < kChunkBytes / 2) read_more(chunk.bytes, kChunkBytes);
    size_t whole = whole_records(chunk);
    while (whole == 0 && !ended_ && !stream_.was_stopped()) {
      if (chunk.bytes.size() > kLongestRecordBytes) {
        fail("{} has a row longer than {} MiB, which is the limit. It starts {}. Look for a quote that never closes",
             printable(source_->name), kLongestRecordBytes >> 20, in_quotes(chunk.text()));
      }
      read_more(chunk.bytes, chunk.bytes.size());
      whole = whole_records(chunk);
    }
    if (whole == 0 && stream_.was_stopped()) throw Interrupted("interrupted");
    rest_.resize(chunk.bytes.size() - whole);
    std::copy_n(chunk.bytes.data() + whole, rest_.size(), rest_.data());
    chunk.bytes.resize(whole);
    if (source_->is_aligned) squeeze_blanks(chunk.bytes);
    return whole > 0;
  }

 private:
  static std::string_view text_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }
  void drop_start(size_t count) { rest_.erase(rest_.begin(), rest_.begin() + static_cast<ptrdiff_t>(count)); }

  size_t whole_records(const Chunk& chunk) const {
    if (ended_) return chunk.bytes.size();
    return kernels::whole_records(chunk.text(), source_->separator,
                                  source_->format == Format::kCsv ? source_->quote : '\0');
  }

  void read_more(Buffer<char>& bytes, size_t count) {
    if (ended_) return;
    const size_t before = bytes.size();
    bytes.resize(before + count);
    const size_t got = stream_.read(std::span(bytes).subspan(before));
    bytes.resize(before + got);
    if (source_->lone_returns) std::replace(bytes.begin() + static_cast<ptrdiff_t>(before), bytes.end(), '\r', '\n');
    if (stream_.was_stopped() && is_first_) throw Interrupted("interrupted");
    ended_ = got < count && !stream_.was_stopped();
    if (ended_ && !bytes.empty() && bytes.back() != '\n') bytes.push_back('\n');
  }

  ByteStream stream_;
  std::shared_ptr<Source> source_;
  std::optional<PackedReader> packed_;
  Buffer<char> rest_;
  bool ended_ = false;
  bool is_first_ = true;
};

Input::Input(const std::vector<std::string>& paths, const Options& options, const std::atomic<bool>* stop,
             std::optional<Format> expected)
    : paths_(list_files(paths)), options_(options), stop_(stop), format_(expected) {
  if (paths_.empty()) fail<UsageError>("name the data: files, a folder, or - for standard input");
  if (std::ranges::count(paths_, "-") > 1) fail<UsageError>("standard input can be read only once. Name it once");
  for (const std::string& path : paths_) {
    std::error_code error;
    const uint64_t size = path == "-" ? 0 : fs::file_size(path, error);
    total_bytes_ = total_bytes_ && path != "-" && !error ? std::optional(*total_bytes_ + size) : std::nullopt;
  }
  read_head();
  const bool is_all_packed = paths_.size() == 1 && !options.validate && !head_.empty() && head_.front().source->packed;
  if (is_all_packed && (options.format || options.separator || options.decimal || options.header || options.no_header))
    fail<UsageError>("{} is packed already. Leave out --format, --separator, --decimal and the header options", name());
}

Input::~Input() = default;

void Input::read_head() {
  for (size_t bytes = 0; bytes < kHeadBytes && !head_is_everything_;) {
    Chunk chunk;
    head_is_everything_ = !read(chunk);
    if (head_is_everything_) break;
    bytes += chunk.bytes.size();
    if (chunk.bytes.size() < kChunkBytes / 2) chunk.bytes = Buffer<char>(chunk.bytes);  // there may be many small files
    head_.push_back(std::move(chunk));
  }
}

bool Input::next(Chunk& chunk) {
  if (chunks_given_ < head_.size()) {
    const Chunk& kept = head_[chunks_given_++];
    scratch(chunk.bytes, kept.bytes.size());
    chunk = kept;
    return true;
  }
  ++chunks_given_;
  if (stop_ != nullptr && stop_->load() && total_bytes_)
    throw Interrupted("interrupted");  // a pipe gives its rest first
  return read(chunk);
}

bool Input::read(Chunk& chunk) {
  while (!file_ || !file_->next(chunk)) {
    if (file_) earlier_bytes_ += file_->bytes_read();
    file_.reset();
    if (next_path_ == paths_.size()) return false;
    file_ = std::make_unique<OpenFile>(paths_[next_path_++], options_, stop_, format_);
  }
  const Source& source = *chunk.source;
  if (chunk.is_first && source.format != format_.value_or(source.format)) {
    fail("{} looks like {} data, but {} data is needed here. If it only looks so, pass --format {}",
         printable(source.name), name_of(source.format), name_of(*format_), name_of(*format_));
  }
  format_ = source.format;
  chunk.index = chunks_read_++;
  chunk.input_position = earlier_bytes_ + file_->bytes_read();
  return true;
}

void Input::rewind() {
  chunks_given_ = 0;
  if (head_is_everything_) return;
  head_.clear();
  file_.reset();
  chunks_read_ = next_path_ = earlier_bytes_ = 0;
  read_head();
}

std::string Input::name() const {
  if (paths_.size() > 1) return "the input";
  return paths_.front() == "-" ? "standard input" : printable(paths_.front());
}

}  // namespace schuss
