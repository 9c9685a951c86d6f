#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdlib>
#include <map>
#include <numeric>
#include <thread>

#include "base/archive.h"
#include "base/fail.h"
#include "base/memory_limit.h"
#include "base/module.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "cluster/mpi_module.h"
#include "cluster/reading_poll.h"
#include "cluster/spool.h"
#include "formats/file_parts.h"
#include "schuss/cluster.h"

namespace schuss {
namespace {

std::optional<uint64_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): schuss sets none
  return text != nullptr ? to_whole_number(text) : std::nullopt;
}

std::string_view text_of(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

void append(std::string_view more, Buffer<char>& bytes) {
  bytes.resize(bytes.size() + more.size());
  std::ranges::copy(more, bytes.end() - std::ssize(more));
}

/// Rank 0 is the driver, and a worker like the others. It broadcasts each call, and all ranks then make it together.
class Ranks : public Cluster {
 public:
  Ranks(MpiCalls& mpi, const Data& files, const Options& resources, const std::atomic<bool>* stop)
      : mpi_(mpi), worker_(resources, stop), share_(share_of(files)) {}

  Traits traits() const override { return {.shards = mpi_.ranks(), .remembers = true}; }

  void read(std::string_view request, bool keeps_frames, const TakeBytes& take) override {
    announce(keeps_frames ? Call::kReadAndKeep : Call::kRead, request);
    if (keeps_frames) {
      lot_.emplace();
      frames_.clear();
    }
    ReadingPoll poll(mpi_);
    share_.goes_on = [&](bool has_bad_row) { return poll.goes_on(has_bad_row); };
    worker_.read(
        request, share_, [&](std::string_view frame) { frames_.push_back(lot_.value().add(frame)); },
        [&](std::string_view sum) {
          poll.finish();
          reduce(sum, take);
        });
  }

  void map(std::string_view request, const TakeBytes& take) override {
    announce(Call::kMap, request);
    worker_.map(request, [&](std::string_view sum) { reduce(sum, take); });
  }

  void deal(std::string_view request, std::string_view placement, size_t shards) override {
    ArchiveWriter all;
    all(std::string(request), std::string(placement), uint64_t{shards});
    announce(Call::kDeal, all.bytes());

    // Pieces arrive from all ranks at once, and wait until they can be put in order.
    Spool arrived;
    std::map<std::pair<uint64_t, uint64_t>, Spool::Place> pieces;
    exchange_pieces(request, shards, [&](size_t shard, uint64_t first_row, std::string_view piece) {
      pieces[{shard, first_row}] = arrived.add(piece);
    });
    lot_.reset();
    auto next = pieces.begin();
    for (size_t shard = 0; shard < shards; ++shard) {
      if (rank_of(shard, shards) != mpi_.rank()) continue;
      worker_.hold(placement, shard, [&]() -> std::optional<std::string_view> {
        if (next == pieces.end() || next->first.first != shard) return std::nullopt;
        return arrived.get(next++->second);
      });
    }
  }

  void dismiss() { announce(Call::kEnd, ""); }

  /// On the other ranks.
  void serve() {
    for (Buffer<char> message;;) {
      uint64_t header = 0;
      mpi_.broadcast(header);
      mpi_.broadcast({scratch(message, header >> 8), header >> 8});
      const auto call = static_cast<Call>(header & 0xff);
      if (call == Call::kEnd) return;
      if (call == Call::kMap) map(text_of(message), {});
      if (call == Call::kRead || call == Call::kReadAndKeep) read(text_of(message), call == Call::kReadAndKeep, {});
      if (call != Call::kDeal) continue;
      std::string request;
      std::string placement;
      uint64_t shards = 0;
      ArchiveReader{text_of(message)}(request, placement, shards);
      deal(request, placement, shards);
    }
  }

 private:
  enum class Call : uint8_t { kRead, kReadAndKeep, kDeal, kMap, kEnd };

  size_t rank_of(size_t shard, size_t shards) const { return shard * mpi_.ranks() / shards; }

  Worker::Share share_of(const Data& files) {
    if (std::ranges::count(files.paths(), "-") > 0)
      fail<UsageError>("ranks cannot share standard input. Name files that all of them can read");
    const Data::Origins origins = files.origins();
    FilePart part = part_of_files(origins, mpi_.rank(), mpi_.ranks());
    uint64_t leaders = part.checksum;
    mpi_.broadcast(leaders);
    if (leaders != part.checksum) {
      fail("rank {} finds other files, or files of other sizes, than rank 0. All ranks must see the same data",
           mpi_.rank());
    }
    return {.data = Data(std::move(part.origins)), .index = mpi_.rank(), .first_byte = part.first_byte};
  }

  void announce(Call call, std::string_view message) {
    if (mpi_.rank() != 0) return;
    uint64_t header = message.size() << 8 | static_cast<uint64_t>(call);
    mpi_.broadcast(header);
    mpi_.broadcast({const_cast<char*>(message.data()), message.size()});  // the root's bytes are only read
  }

  /// Up a binomial tree, in which each rank's subtree is a range of ranks that starts with it.
  void reduce(std::string_view own, const TakeBytes& take) {
    const size_t rank = mpi_.rank();
    const size_t reach = rank == 0 ? mpi_.ranks() : size_t{1} << std::countr_zero(rank);
    std::vector<std::string_view> sums = {own};
    if (rank == 0) take(own);
    received_.resize(std::bit_width(reach));
    for (size_t step = 1; step < reach && rank + step < mpi_.ranks(); step *= 2) {
      Buffer<char>& sum = received_[sums.size() - 1];
      scratch(sum, mpi_.receive_size(rank + step));
      mpi_.receive(rank + step, sum);
      sums.push_back(text_of(sum));
      if (rank == 0) take(sums.back());
    }
    if (rank != 0) worker_.add(sums, [&](std::string_view sum) { mpi_.send(rank - reach, sum); });
  }

  void exchange_pieces(std::string_view request, size_t shards, const Worker::TakePiece& take) {
    worker_.begin_dealing(request, mpi_.rank());
    std::vector<int> sizes_out(mpi_.ranks());
    std::vector<int> sizes_in(mpi_.ranks());
    Buffer<char> out;
    Buffer<char> in;
    const auto pack = [&](size_t shard, uint64_t first_row, std::string_view piece) {  // they come in order of shards
      if (rank_of(shard, shards) == mpi_.rank()) return take(shard, first_row, piece);
      const std::array<uint64_t, 3> header = {shard, first_row, piece.size()};
      append({reinterpret_cast<const char*>(header.data()), sizeof header}, out);
      append(piece, out);
      sizes_out[rank_of(shard, shards)] += static_cast<int>(sizeof header + piece.size());
    };
    for (size_t frame = 0; mpi_.any(frame < frames_.size()); ++frame) {
      out.clear();
      std::ranges::fill(sizes_out, 0);
      if (frame < frames_.size()) worker_.deal(lot_.value().get(frames_[frame]), pack);
      mpi_.exchange(sizes_out, sizes_in);
      const size_t total = std::accumulate(sizes_in.begin(), sizes_in.end(), size_t{0});
      if (total > INT_MAX) fail("{} ranks send too much to one shard at a time. Raise --shards", mpi_.ranks());
      mpi_.exchange(out.data(), sizes_out, scratch(in, total), sizes_in);
      for (std::string_view rest = text_of(in); !rest.empty();) {
        std::array<uint64_t, 3> header{};
        rest.remove_prefix(rest.copy(reinterpret_cast<char*>(header.data()), sizeof header));
        take(header[0], header[1], rest.substr(0, header[2]));
        rest.remove_prefix(header[2]);
      }
    }
    if (!worker_.end_dealing()) fail("the rows of rank {} were damaged in its TMPDIR", mpi_.rank());
  }

  MpiCalls& mpi_;
  Worker worker_;
  Worker::Share share_;
  std::optional<Spool> lot_;
  std::vector<Spool::Place> frames_;
  std::vector<Buffer<char>> received_;
};

}  // namespace

bool is_one_of_many_ranks() {
  // A rank of mpirun within a Slurm job has Slurm's variables too. Without PMIx, srun's tasks are no ranks.
  if (const auto ranks = number_in("OMPI_COMM_WORLD_SIZE")) return *ranks > 1;
  if (const auto ranks = number_in("PMI_SIZE")) return *ranks > 1;
  return number_in("PMIX_RANK") && number_in("SLURM_STEP_NUM_TASKS").value_or(2) > 1;
}

void run_on_ranks(const Data& files, const Options& options, const std::atomic<bool>* stop,
                  const std::function<void(Cluster&, const Options&)>& lead) {
  decltype(&schuss_mpi_start) start = nullptr;
  Module("mpi", "several ranks need Open MPI, and the MPI module that schuss builds where libopenmpi-dev is installed",
         true)
      .look_up("schuss_mpi_start", start);
  MpiCalls& mpi = *start();
  if (mpi.ranks() == 1)
    fail("the launcher has started several ranks, but not in a way that Open MPI knows. Use its mpirun");

  // The ranks of one machine share its cores and its memory.
  const size_t neighbours = mpi.ranks_on_this_machine();
  Options own = options;
  own.threads =
      options.threads.value_or(std::clamp<size_t>(std::thread::hardware_concurrency() / neighbours, 1, usable_cores()));
  Options resources = own;
  resources.memory = options.memory.value_or(memory_limit() / 2 / neighbours);

  Ranks ranks(mpi, files, resources, mpi.rank() == 0 ? stop : nullptr);
  if (mpi.rank() == 0) {
    lead(ranks, own);
    ranks.dismiss();
  } else {
    ranks.serve();
  }
  mpi.finalise();
}

}  // namespace schuss
