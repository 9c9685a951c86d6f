#include <fmt/core.h>

#include <utility>

#include "base/fail.h"
#include "formats/origin.h"
#include "schuss/arrays.h"

namespace schuss {
namespace {

using NextData = std::function<std::optional<Data>()>;

class ChainedChunks : public ChunkStream {
 public:
  ChainedChunks(NextData next, ReadRequest request) : next_(std::move(next)), request_(std::move(request)) {}

  bool next(Chunk& chunk) override {
    while (!open_ || !open_->next(chunk)) {
      if (!open_next()) return false;
    }
    if (!chunk.source->has_arrays) return true;
    if (chunk.is_first) {
      source_ = std::make_shared<Source>(*chunk.source);
      source_->name = fmt::format("the batch at index {}", batches_ - 1);
    }
    chunk.source = source_;
    // Chunks are still under way when the next batch is drawn.
    for (Slice& slice : chunk.slices) {
      const auto both = std::make_shared<std::pair<decltype(slice.batch), Data::Origins>>(slice.batch, origins_);
      slice.batch = {both, both->first.get()};
    }
    return true;
  }

  uint64_t position() const override { return 0; }

 private:
  bool open_next() {
    open_.reset();
    while (opened_ == origins_.size()) {
      if (request_.stop != nullptr && request_.stop->load()) throw Interrupted("interrupted");
      const std::optional<Data> data = next_();
      if (!data) return false;
      origins_ = data->origins();
      opened_ = 0;
      ++batches_;
    }
    open_ = origins_[opened_++]->open(request_);
    return true;
  }

  NextData next_;
  ReadRequest request_;
  size_t batches_ = 0;
  Data::Origins origins_;  // of the current batch
  size_t opened_ = 0;
  std::unique_ptr<ChunkStream> open_;
  std::shared_ptr<Source> source_;
};

class ChainOrigin : public Origin {
 public:
  explicit ChainOrigin(NextData next) : next_(std::move(next)) {}

  std::string name() const override { return "the stream of batches"; }
  std::optional<uint64_t> size() const override { return std::nullopt; }
  std::unique_ptr<ChunkStream> open(const ReadRequest& request) const override {
    if (is_opened_.exchange(true)) fail("a stream of batches can be read only once, and this one has been");
    return std::make_unique<ChainedChunks>(next_, request);
  }

 private:
  NextData next_;
  mutable std::atomic<bool> is_opened_{false};
};

}  // namespace

Data batch_data(std::function<std::optional<Data>()> next) {
  return Data(Data::Origins{std::make_shared<ChainOrigin>(std::move(next))});
}

}  // namespace schuss
