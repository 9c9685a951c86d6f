#include "formats/arrays/array_chunks.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"

namespace schuss {
namespace {

constexpr size_t kMostChunkRows = 4096;
constexpr size_t kCellBytes = 4;

class ArrayChunks : public ChunkStream {
 public:
  ArrayChunks(std::shared_ptr<const Source> source, NextBatch next, const ReadRequest& request, double size_a_row)
      : source_(std::move(source)),
        next_(std::move(next)),
        stop_(request.stop),
        needs_sample_(request.options.stream && (request.options.output || request.options.resume)),
        size_a_row_(size_a_row),
        row_bytes_(kCellBytes * std::max<size_t>(1, source_->first_record.size())) {}

  bool next(Chunk& chunk) override {
    chunk.source = source_;
    chunk.is_first = rows_read_ == 0;
    chunk.bytes.clear();
    chunk.slices.clear();
    chunk.slice_bytes = 0;
    for (size_t rows = 0; rows < kMostChunkRows && chunk.slice_bytes < kChunkBytes && has_rows();) {
      const size_t count =
          rows_to_fill(kChunkBytes - chunk.slice_bytes, std::min(kMostChunkRows - rows, batch_->rows - used_));
      chunk.slices.push_back({batch_, used_, count});
      chunk.slice_bytes += bytes_of(count);
      used_ += count;
      rows += count;
      rows_read_ += count;
    }
    if (chunk.is_first && needs_sample_) add_sample(chunk);
    return !chunk.slices.empty();
  }

  uint64_t position() const override { return static_cast<uint64_t>(static_cast<double>(rows_read_) * size_a_row_); }

 private:
  bool has_rows() {
    while (next_ && (!batch_ || used_ == batch_->rows)) {
      if (stop_ != nullptr && stop_->load()) throw Interrupted("interrupted");
      batch_ = next_();
      used_ = 0;
      if (!batch_) next_ = nullptr;
    }
    return batch_ != nullptr;
  }

  /// Of the next rows.
  size_t bytes_of(size_t rows) const {
    const size_t entries = batch_->sparse ? batch_->sparse_start(used_ + rows) - batch_->sparse_start(used_) : 0;
    return rows * row_bytes_ + entries * 2 * kCellBytes;
  }

  size_t rows_to_fill(size_t bytes, size_t most) const {
    if (!batch_->sparse) return std::min(most, (bytes + row_bytes_ - 1) / row_bytes_);
    size_t rows = 1;
    while (rows < most && bytes_of(rows) < bytes) ++rows;
    return rows;
  }

  /// The checkpoint of a stream knows its data by the text of the first chunk.
  static void add_sample(Chunk& chunk) {
    std::string space;
    const auto add = [&](const Array& array, size_t first, size_t end) {
      for (size_t row = first; row < end; ++row) {
        const std::string_view cell = array.spell(row, space);
        chunk.bytes.insert(chunk.bytes.end(), cell.begin(), cell.end());
        chunk.bytes.push_back(',');
      }
    };
    for (const auto& [batch, first, rows] : chunk.slices) {
      for (size_t row = first; row < first + rows && chunk.bytes.size() < kChunkBytes / 16; ++row) {
        for (size_t j = 0; j < batch->matrix.columns + batch->columns.size(); ++j) add(batch->column(j), row, row + 1);
        if (batch->sparse)
          add(Array::of(batch->sparse->indices), batch->sparse_start(row), batch->sparse_start(row + 1));
      }
    }
  }

  std::shared_ptr<const Source> source_;
  NextBatch next_;  // empty after the last
  const std::atomic<bool>* stop_;
  bool needs_sample_;
  double size_a_row_;
  size_t row_bytes_;
  std::shared_ptr<const ArrayBatch> batch_;
  size_t used_ = 0;
  uint64_t rows_read_ = 0;
};

}  // namespace

Source array_source(std::string name, std::vector<std::string> names) {
  if (names.size() > kMostColumns)
    fail("{} has {}, and the limit is {}", printable(name), counted(names.size(), "column"), with_commas(kMostColumns));
  const bool has_names = std::ranges::any_of(names, [](const std::string& column) { return !column.empty(); });
  return {.name = std::move(name),
          .first_record = std::move(names),
          .has_header = has_names,
          .header_is_certain = true,
          .has_arrays = true};
}

std::unique_ptr<ChunkStream> cut_arrays(std::shared_ptr<const Source> source, NextBatch next,
                                        const ReadRequest& request, uint64_t rows, uint64_t size) {
  const double size_a_row = rows > 0 ? static_cast<double>(size) / static_cast<double>(rows) : 0;
  return std::make_unique<ArrayChunks>(std::move(source), std::move(next), request, size_a_row);
}

}  // namespace schuss
