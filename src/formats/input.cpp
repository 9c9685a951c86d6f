#include "formats/input.h"

#include "base/fail.h"
#include "base/text.h"
#include "data/schema.h"

namespace schuss {
namespace {

constexpr size_t kHeadBytes = size_t{2} << 20;

}  // namespace

Input::Input(const Data& data, const Options& options, const std::atomic<bool>* stop, const Schema* known, Pace pace,
             std::shared_ptr<const Source> earlier)
    : origins_(data.origins()),
      options_(options),
      stop_(stop),
      known_(known),
      pace_(pace),
      earlier_(std::move(earlier)) {
  if (origins_.empty()) fail<UsageError>("name the data: files, a folder, or - for standard input");
  if (known != nullptr) format_ = known->format;
  for (const auto& origin : origins_) {
    const std::optional<uint64_t> size = origin->size();
    total_bytes_ = total_bytes_ && size ? std::optional(*total_bytes_ + *size) : std::nullopt;
  }
  if (pace == Pace::kFollowed) total_bytes_.reset();
  read_head();
  if (origins_.size() > 1 || options.validate || head_.empty()) return;
  const Source& source = *head_.front().source;
  const bool describes_text =
      options.format || options.encoding || options.separator || options.decimal || options.header || options.no_header;
  if (describes_text && (source.packed || source.has_arrays)) {
    fail<UsageError>("{} is {}. Leave out --format, --encoding, --separator, --decimal and the header options", name(),
                     source.packed ? "packed already" : "not text");
  }
}

void Input::read_head() {
  for (size_t bytes = 0; bytes < (pace_ == Pace::kWhole ? kHeadBytes : 1) && !head_is_everything_;) {
    Chunk chunk;
    head_is_everything_ = !read(chunk);
    if (head_is_everything_) break;
    if (chunk.size() == 0) continue;
    bytes += chunk.size();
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
  if (copy_ && chunks_given_ < head_.size() + copy_->size()) {
    copy_->get(chunks_given_++ - head_.size(), chunk);
    return true;
  }
  ++chunks_given_;
  if (stop_ != nullptr && stop_->load() && total_bytes_)
    throw Interrupted("interrupted");  // a pipe gives its rest first
  const bool has_chunk = read(chunk);
  if (has_chunk && copy_) copy_->add(chunk);
  return has_chunk;
}

bool Input::read(Chunk& chunk) {
  chunk.slices.clear();
  while (!open_ || !open_->next(chunk)) {
    if (open_) earlier_bytes_ += open_->position();
    open_.reset();
    if (next_origin_ == origins_.size()) {
      if (pace_ != Pace::kFollowed) return false;
      --next_origin_;  // the file that took its place
    }
    const Pace pace = pace_ == Pace::kFollowed && next_origin_ + 1 < origins_.size() ? Pace::kLive : pace_;
    open_ = origins_[next_origin_++]->open({options_, stop_, format_, known_, pace, std::nullopt, earlier_});
  }
  const Source& source = *chunk.source;
  if (chunk.is_first && source.format != format_.value_or(source.format)) {
    if (source.has_arrays)
      fail("{} cannot be used here, where {} is needed", printable(source.name),
           format_ == Format::kCsv  ? "a table"
           : format_ == Format::kVw ? "vw data"
                                    : "a sparse matrix or libsvm data");
    fail("{} looks like {} data, but {} data is needed here. If it only looks so, pass --format {}",
         printable(source.name), name_of(source.format), name_of(*format_), name_of(*format_));
  }
  format_ = source.format;
  if (chunk.is_first) earlier_ = chunk.source;
  chunk.index = chunk.size() > 0 ? chunks_read_++ : chunks_read_;
  chunk.input_position = earlier_bytes_ + open_->position();
  return true;
}

void Input::rewind() {
  chunks_given_ = 0;
  if (head_is_everything_ || copy_) return;
  head_.clear();
  open_.reset();
  chunks_read_ = next_origin_ = earlier_bytes_ = 0;
  read_head();
}

std::string Input::name() const { return origins_.size() > 1 ? "the input" : printable(origins_.front()->name()); }

}  // namespace schuss
