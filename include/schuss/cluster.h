#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "schuss/schuss.h"

// Runs on many processes. A driver makes the same run as train() does, and asks a Cluster for each step that needs all
// rows. The Cluster takes bytes to its Workers and back, and that is all that MPI and Spark do. docs/clusters.md has
// the protocol.

namespace schuss {

using TakeBytes = std::function<void(std::string_view)>;

/// The driver's line to the workers. The input lies in consecutive shares, and later its rows lie in shards.
class Cluster {
 public:
  struct Traits {
    size_t shards = 1;           ///< Unless the options say otherwise.
    bool remembers = false;      ///< The same Worker serves a shard in every round.
    bool has_more_rows = false;  ///< Than the data that the driver is given.
  };

  virtual ~Cluster() = default;
  virtual Traits traits() const = 0;

  // These give `take` the sums of all workers in order. Neighbours may first be joined by Worker::add().
  /// Worker::read() on each share. With `keeps_frames`, they replace any earlier ones.
  virtual void read(std::string_view request, bool keeps_frames, const TakeBytes& take) = 0;
  /// Worker::map() on all shards.
  virtual void map(std::string_view request, const TakeBytes& take) = 0;

  /// Worker::deal() on the frames of each share, and for the pieces Worker::hold().
  virtual void deal(std::string_view request, std::string_view placement, size_t shards) = 0;
};

class Worker {
 public:
  /// One of the input's consecutive parts.
  struct Share {
    Data data;
    size_t index = 0;
    bool continues_source = false;  ///< Messages count its rows on from those of the share before.
    /// May be empty. It is asked between blocks, and told of a bad row. A cluster whose workers can hear of each
    /// other's bad rows returns false to end the reading early.
    std::function<bool(bool has_bad_row)> goes_on;
    uint64_t first_byte = 0;  ///< In its first file, for a message whose line then cannot be counted.
  };
  /// The bytes must last until the next call. Gives nothing at the end.
  using NextBytes = std::function<std::optional<std::string_view>()>;
  /// A shard needs its pieces in the order of their `first_row`.
  using TakePiece = std::function<void(size_t shard, uint64_t first_row, std::string_view piece)>;

  /// Of the options, it takes those for threads, memory and the device. `stop` is as in an Observer.
  explicit Worker(const Options& resources, const std::atomic<bool>* stop = nullptr);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Frames are the share's rows, packed.
  void read(std::string_view request, const Share& share, const TakeBytes& take_frame, const TakeBytes& take_sum);

  void begin_dealing(std::string_view request, size_t share);
  void deal(std::string_view frame, const TakePiece& take);
  /// Returns false unless the frames were those that the driver knows of.
  bool end_dealing();

  /// Takes the pieces of the next shard. A worker's shards must be consecutive.
  void hold(std::string_view placement, size_t shard, const NextBytes& next_piece);
  void map(std::string_view request, const TakeBytes& take_sum);

  /// Joins the sums of neighbours.
  void add(std::span<const std::string_view> sums, const TakeBytes& take_sum);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Of `head`, the driver reads only the start, to learn the columns.
Training train(Cluster& cluster, const Data& head, const Options& options, const Observer& observer = {});
Evaluation evaluate(Cluster& cluster, const Model& model, const Data& head, const Options& options = {});

/// Whether mpirun or srun has started this process as one of several ranks.
bool is_one_of_many_ranks();

/// Every rank calls this with the same files. Rank 0 runs lead(), and the others serve it until that returns. A rank
/// that gets an exception must end its process, upon which the launcher ends the others.
void run_on_ranks(const Data& files, const Options& options, const std::atomic<bool>* stop,
                  const std::function<void(Cluster& cluster, const Options& options)>& lead);

}  // namespace schuss
