#include <cstring>

#include "cluster/lot.h"
#include "cluster/messages.h"
#include "cluster/share.h"
#include "engine/site.h"
#include "schuss/cluster.h"
#include "train/device.h"
#include "train/stored_rows.h"

namespace schuss {

struct Worker::State {
  ThreadPool pool;
  Site site;
  const std::atomic<bool>* stop;
  uint64_t spare_bytes;
  std::optional<LotDealer> dealer;
  ArchiveWriter message;

  State(const Options& resources, const std::atomic<bool>* stop_flag)
      : pool(resources.threads.value_or(0)),
        site{pool, objectives_on_device(resources)},
        stop(stop_flag),
        spare_bytes(memory_for_rows(resources)) {}

  void send_sum(RoundKind kind, const SumTree& tree, const TakeBytes& take) {
    begin_message(message)(kind);
    tree.save(message);
    take(message.bytes());
  }

  void run(std::string_view request, uint64_t index, const TakeBytes& take_sum) {
    ArchiveReader archive = open_message(request);
    RoundKind kind{};
    archive(kind);
    expect_well_formed(is_over_input(kind) == (site.share != nullptr));
    const std::unique_ptr<Round> round = blank_round(kind);
    round->load(archive);
    SumTree tree;
    round->map(site, [&](std::unique_ptr<AnySum> sum) { tree.append(index++, std::move(sum), pool); });
    send_sum(kind, tree, take_sum);
  }
};

Worker::Worker(const Options& resources, const std::atomic<bool>* stop)
    : state_(std::make_unique<State>(resources, stop)) {}

Worker::~Worker() = default;

void Worker::read(std::string_view request, const Share& share, const TakeBytes& take_frame,
                  const TakeBytes& take_sum) {
  schuss::Share open{share, take_frame, state_->stop};
  state_->site.share = &open;
  state_->run(request, share.index, take_sum);
  state_->site.share = nullptr;
}

void Worker::begin_dealing(std::string_view request, size_t share) {
  DealRequest known;
  open_message(request)(known);
  state_->dealer.emplace(std::move(known), share);
}

void Worker::deal(std::string_view frame, const TakePiece& take) { state_->dealer.value().deal(frame, take); }

bool Worker::end_dealing() { return std::exchange(state_->dealer, std::nullopt).value().has_dealt_the_known_lot(); }

void Worker::hold(std::string_view placement, size_t shard, const NextBytes& next_piece) {
  Placement place;
  open_message(placement)(place);
  // A store that has room to spare keeps features too, which takes up to five times its size.
  const uint64_t budget = std::min(state_->spare_bytes, 6 * (place.bytes / place.shards) + (uint64_t{1} << 20));
  state_->spare_bytes -= budget;
  RowStore& store = state_->site.shards.emplace_back(place.layout.value, budget, Hand{shard, place.shards});
  Buffer<uint32_t> words;
  std::vector<const uint32_t*> records;
  while (const std::optional<std::string_view> piece = next_piece()) {
    expect_well_formed(!piece->empty() && piece->size() % sizeof(uint32_t) == 0);
    std::memcpy(scratch(words, piece->size() / sizeof(uint32_t)), piece->data(), piece->size());
    list_records(place.layout.value, words, records);
    store.add(records);
  }
  store.finish();
}

void Worker::map(std::string_view request, const TakeBytes& take_sum) {
  const std::vector<RowStore>& shards = state_->site.shards;
  state_->run(request, shards.empty() ? 0 : shards.front().hand().shard, take_sum);
}

void Worker::add(std::span<const std::string_view> sums, const TakeBytes& take_sum) {
  if (sums.size() == 1) return take_sum(sums.front());
  SumTree tree;
  RoundKind kind{};
  for (const std::string_view sum : sums) {
    ArchiveReader archive = open_message(sum);
    archive(kind);
    tree.append(archive, *blank_round(kind), state_->pool);
  }
  state_->send_sum(kind, tree, take_sum);
}

}  // namespace schuss
