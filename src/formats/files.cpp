#include "formats/files.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "formats/arrays/parquet.h"
#include "formats/packed_rows.h"
#include "formats/text_chunks.h"

namespace schuss {
namespace {

namespace fs = std::filesystem;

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

class PackedChunks : public ChunkStream {
 public:
  PackedChunks(std::unique_ptr<ByteStream> bytes, ByteRange part)
      : bytes_(std::move(bytes)),
        part_(part),
        frames_(bytes_->name(), [this](std::span<char> into) { return bytes_->read(into); }),
        source_(std::make_shared<Source>(
            Source{.name = bytes_->name(), .format = frames_.header()->schema.format, .packed = frames_.header()})) {}

  bool next(Chunk& chunk) override {
    chunk.source = source_;
    chunk.is_first = std::exchange(is_first_, false);
    // A frame belongs to the part in which it ends.
    while (frames_.next_frame(chunk.bytes)) {
      if (position() > part_.first) return position() <= part_.end;
    }
    return false;
  }
  uint64_t position() const override { return bytes_->bytes_read(); }

 private:
  std::unique_ptr<ByteStream> bytes_;
  ByteRange part_;
  PackedReader frames_;
  std::shared_ptr<const Source> source_;
  bool is_first_ = true;
};

struct NoChunks : ChunkStream {
  bool next(Chunk& /*chunk*/) override { return false; }
  uint64_t position() const override { return 0; }
};

class FileOrigin : public Origin {
 public:
  FileOrigin(std::string path, std::string folder) : path_(std::move(path)), folder_(std::move(folder)) {}

  std::string name() const override { return path_ == "-" ? "standard input" : path_; }
  std::optional<uint64_t> size() const override {
    if (path_ == "-") return std::nullopt;
    std::error_code error;
    const uint64_t bytes = fs::file_size(path_, error);
    return error ? std::nullopt : std::optional(bytes);
  }
  std::unique_ptr<ChunkStream> open(const ReadRequest& given) const override {
    ReadRequest request = given;
    auto bytes = std::make_unique<ByteStream>(path_, request.stop, request.pace);
    const std::optional<uint64_t> whole = size();
    const bool is_packed = bytes->starts_with(kPackedRows.magic);
    const bool is_text = !is_packed && !(whole && is_parquet(*bytes, *whole));
    if (request.part && (bytes->is_compressed() || (!is_text && !is_packed))) {
      if (!request.part->has_middle_of(whole.value_or(0))) return std::make_unique<NoChunks>();
      request.part.reset();
    }
    if (is_text) return cut_text(std::move(bytes), request);
    if (request.pace == Pace::kFollowed) fail<UsageError>("--follow is for text, which {} is not", printable(path_));
    if (!is_packed) return open_parquet(path_, folder_, whole.value_or(0), request);
    bytes->stop_pausing();
    return std::make_unique<PackedChunks>(std::move(bytes), request.part.value_or(ByteRange{0, UINT64_MAX}));
  }

 private:
  /// A table's first name may start with the same letters. Parquet ends in them too, unless it is cut short.
  bool is_parquet(ByteStream& bytes, uint64_t size) const {
    if (size < 2 * kParquetMagic.size() || !bytes.starts_with(kParquetMagic) || bytes.is_compressed()) return false;
    std::string end(kParquetMagic.size(), '\0');
    File::open(path_).read_at(size - end.size(), end);
    return end == kParquetMagic || bytes.starts_with("PAR1\x15");
  }

  std::string path_;
  std::string folder_;
};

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

std::shared_ptr<const Origin> file_origin(std::string path, std::string folder) {
  return std::make_shared<FileOrigin>(std::move(path), std::move(folder));
}

}  // namespace schuss
