#include "formats/text_chunks.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "formats/decoded_stream.h"
#include "formats/file_parts.h"
#include "formats/same_dialect.h"
#include "formats/sniff.h"
#include "formats/sniff_table.h"
#include "formats/table_remarks.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

class TextChunks : public ChunkStream {
 public:
  TextChunks(std::unique_ptr<ByteStream> bytes, const ReadRequest& request)
      : stream_(std::move(bytes)), text_(*stream_, request.options.encoding), source_(std::make_shared<Source>()) {
    source_->name = stream_->name();
    check_signature(*stream_);
    read_more(rest_, kChunkBytes);
    if (stream_->is_live()) wait_for_first_row(request);
    while (text_of(rest_).starts_with("\xef\xbb\xbf")) drop_start(3);
    check_is_text(text_of(rest_), source_->name);
    if (ended_ && trim(text_of(rest_)).empty()) rest_.clear();  // as empty as a file without bytes, and of no format
    source_->lone_returns = has_lone_returns(text_of(rest_));
    if (source_->lone_returns) std::ranges::replace(rest_, '\r', '\n');
    if (request.earlier && !source_->lone_returns && has_same_dialect(text_of(rest_), *request.earlier)) {
      *source_ = *request.earlier;
      source_->name = stream_->name();
    } else {
      sniff_start(request);
    }
    source_->encoding = text_.converted_from();
    if (request.part && !rest_.empty()) keep_only(*request.part);
  }

  uint64_t position() const override { return stream_->bytes_read(); }

  bool next(Chunk& chunk) override {
    chunk.is_first = std::exchange(is_first_, false);
    chunk.bytes.resize(rest_.size());
    std::ranges::copy(rest_, chunk.bytes.begin());
    const bool has_paused_start = chunk.is_first && stream_->is_paused();
    bool has_read = rest_.size() < kChunkBytes / 2 && !has_paused_start;
    if (has_read) read_more(chunk.bytes, kChunkBytes);
    size_t whole = whole_records(chunk);
    while (whole == 0 && !ended_ && !stream_->was_stopped()) {
      if (chunk.bytes.size() > kLongestRecordBytes) {
        fail("{} has a row longer than {} MiB, which is the limit. It starts {}. Look for a quote that never closes",
             printable(source_->name), kLongestRecordBytes >> 20, in_quotes(chunk.text()));
      }
      if (has_read && stream_->is_paused()) break;
      const size_t size = chunk.bytes.size();
      read_more(chunk.bytes, std::min(std::max(size, kChunkBytes / 2), kLongestRecordBytes + 1 - size));
      has_read = true;
      whole = whole_records(chunk);
    }
    if (whole == 0 && stream_->was_stopped()) throw Interrupted("interrupted");
    rest_.resize(chunk.bytes.size() - whole);
    std::copy_n(chunk.bytes.data() + whole, rest_.size(), rest_.data());
    chunk.bytes.resize(whole);
    if (source_->is_aligned) squeeze_blanks(chunk.bytes);
    chunk.footer.clear();
    if (ended_ && has_file_end_ && is_table()) leave_out_footer(chunk);
    if (chunk.bytes.empty()) whole = 0;
    chunk.source = source_;
    chunk.is_ascii = text_.is_ascii();
    if (whole == 0) is_first_ = std::exchange(chunk.is_first, false);
    return whole > 0 || !ended_;
  }

 private:
  static std::string_view text_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }
  void drop_start(size_t count) {
    rest_.erase(rest_.begin(), rest_.begin() + static_cast<ptrdiff_t>(count));
    dropped_ += count;
  }

  void sniff_start(const ReadRequest& request) {
    constexpr int kFewestLines = 4;
    while (!ended_ && !stream_->is_live() && std::ranges::count(rest_, '\n') < kFewestLines &&
           rest_.size() < kLongestRecordBytes)
      read_more(rest_, rest_.size());
    drop_start(sniff(text_of(rest_).substr(0, text_of(rest_).rfind('\n') + 1), ended_, request, *source_));
    note_header_line(text_of(rest_), *source_);
  }

  /// The first part has the header, however short it is.
  void keep_only(ByteRange part) {
    if (!source_->encoding.empty()) {  // places in the text are not those in the file
      if (part.has_middle_of(stream_->file().size().value_or(0))) return;
      rest_.clear();
      ended_ = true;
      return;
    }
    const auto cut_at = [&](uint64_t offset) {
      return offset == 0 ? dropped_ : record_start_after(stream_->file(), std::max(offset, dropped_), *source_);
    };
    const uint64_t first = cut_at(part.first);
    const uint64_t end = std::max(first, cut_at(part.end));
    stream_->keep_only(first, end);
    has_file_end_ = end == stream_->file().size();
    text_.forget_unread();
    rest_.clear();
    ended_ = false;
    is_first_ = part.first == 0;
  }

  /// Waits for a row, which in a first table comes after a header, and then briefly for more lines to sniff.
  void wait_for_first_row(const ReadRequest& request) {
    const auto has_row = [&] {
      const std::string_view text = trim(text_of(rest_).substr(0, text_of(rest_).rfind('\n') + 1));
      if (text.empty() || request.expected || text.find('\n') != std::string_view::npos) return !text.empty();
      Source alone;
      sniff(text_of(rest_).substr(0, text_of(rest_).rfind('\n') + 1), false, request, alone);
      return alone.format != Format::kCsv || alone.is_json || request.options.no_header;
    };
    while (!ended_ && !has_row() && rest_.size() < kLongestRecordBytes)
      read_more(rest_, std::max(kChunkBytes, rest_.size()));
    constexpr double kSniffingSeconds = 0.1;
    for (const Stopwatch waiting; !ended_ && rest_.size() < kChunkBytes && waiting.seconds() < kSniffingSeconds;)
      read_more(rest_, kChunkBytes - rest_.size());
  }

  bool is_table() const { return source_->format == Format::kCsv && !source_->is_json; }

  /// Lines that may be a footer wait until it shows whether rows follow them.
  size_t whole_records(const Chunk& chunk) {
    if (source_->doubts_quotes) settle_quotes(chunk.text().substr(0, chunk.text().rfind('\n') + 1));
    if (ended_) return chunk.bytes.size();
    const size_t whole = kernels::whole_records(chunk.text(), source_->separator,
                                                source_->format == Format::kCsv ? source_->quote : '\0');
    const bool may_wait = is_table() && !source_->is_aligned && !stream_->was_stopped();
    return may_wait ? footer_start(chunk.text().substr(0, whole), chunk.is_first, *source_) : whole;
  }

  void settle_quotes(std::string_view lines) {
    const std::optional<bool> are_text = are_quotes_settled_ ? std::nullopt : are_quotes_text(lines, *source_, ended_);
    are_quotes_settled_ = are_quotes_settled_ || are_text.has_value();
    if (are_text != true) return;
    source_ = std::make_shared<Source>(*source_);  // earlier chunks may still be in use
    source_->quote = 0;
  }

  void leave_out_footer(Chunk& chunk) const {
    const size_t start = footer_start(chunk.text(), chunk.is_first, *source_);
    const size_t first = chunk.text().find_first_not_of(std::string(" \t\r\n\"") + source_->separator, start);
    const bool has_one_column = source_->first_record.size() <= 1;  // a blank line within it is a missing value
    if (first == std::string_view::npos && !has_one_column) return;
    if (first != std::string_view::npos && chunk.bytes[first] != '\x1a')
      chunk.footer = trim(chunk.text().substr(first, chunk.text().find('\n', first) - first));
    chunk.bytes.resize(start);
    if (!has_one_column) chunk.bytes.push_back('\n');  // an empty chunk would be a pause
  }

  void read_more(Buffer<char>& bytes, size_t count) {
    if (ended_) return;
    const size_t before = bytes.size();
    bytes.resize(before + count);
    const size_t got = text_.read(std::span(bytes).subspan(before));
    bytes.resize(before + got);
    if (source_->lone_returns) std::replace(bytes.begin() + static_cast<ptrdiff_t>(before), bytes.end(), '\r', '\n');
    if (stream_->was_stopped() && is_first_) throw Interrupted("interrupted");
    ended_ = got < count && !stream_->was_stopped() && !stream_->is_paused();
    if (ended_ && !bytes.empty() && bytes.back() != '\n') bytes.push_back('\n');
  }

  std::unique_ptr<ByteStream> stream_;
  DecodedStream text_;
  std::shared_ptr<Source> source_;
  Buffer<char> rest_;
  uint64_t dropped_ = 0;
  bool ended_ = false;
  bool is_first_ = true;
  bool has_file_end_ = true;
  bool are_quotes_settled_ = false;
};

}  // namespace

std::unique_ptr<ChunkStream> cut_text(std::unique_ptr<ByteStream> bytes, const ReadRequest& request) {
  return std::make_unique<TextChunks>(std::move(bytes), request);
}

}  // namespace schuss
