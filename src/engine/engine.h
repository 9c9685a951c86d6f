#pragma once

#include <memory>

#include "engine/round.h"

namespace schuss {

/// Maps a request over all shards and adds up the results. No algorithm knows whether threads, MPI or Spark do it.
class Engine {
 public:
  virtual ~Engine() = default;

  template <class Request>
  typename Request::Sum sum(Request request) {
    const std::unique_ptr<AnySum> total = run(RoundOf<Request>(std::move(request)));
    return std::move(static_cast<SumOf<typename Request::Sum>&>(*total).value);
  }

  /// Whether a site still has its job of the round before. If not, each request must bring all that it needs.
  virtual bool remembers() const = 0;

  // A job is a series of rounds with one setup, such as the passes of one L-BFGS fit.
  uint64_t new_job() { return ++jobs_; }
  /// Makes it the current one. Returns whether the sites need its setup.
  bool switch_to(uint64_t job) { return std::exchange(current_job_, job) != job || !remembers(); }

 private:
  virtual std::unique_ptr<AnySum> run(const Round& round) = 0;

  uint64_t jobs_ = 0;
  uint64_t current_job_ = 0;
};

}  // namespace schuss
