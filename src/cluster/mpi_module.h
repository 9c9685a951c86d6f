#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace schuss {

/// The calls into MPI, which lie in a module so that schuss runs without it. Any failure ends the whole job.
class MpiCalls {
 public:
  virtual ~MpiCalls() = default;

  virtual size_t rank() const = 0;
  virtual size_t ranks() const = 0;
  virtual size_t ranks_on_this_machine() const = 0;

  // A size comes before its bytes. Waiting for a size leaves the core to others.
  /// From rank 0.
  virtual void broadcast(uint64_t& size) = 0;
  virtual void broadcast(std::span<char> bytes) = 0;
  virtual void send(size_t to, std::span<const char> bytes) = 0;
  virtual uint64_t receive_size(size_t from) = 0;
  virtual void receive(size_t from, std::span<char> bytes) = 0;

  // From every rank to every rank. Parts lie one after the other, and take less than 2 GiB together.
  virtual void exchange(std::span<const int> sizes_out, std::span<int> sizes_in) = 0;
  virtual void exchange(const char* out, std::span<const int> sizes_out, char* in, std::span<const int> sizes_in) = 0;
  virtual bool any(bool condition) = 0;

  // The bitwise or of every rank's flags, while they do other work. No other call to all ranks may come between.
  virtual void begin_poll(uint32_t flags) = 0;
  /// Empty while a rank has not begun it, unless it `waits` for that.
  virtual std::optional<uint32_t> end_poll(bool waits) = 0;

  virtual void finalise() = 0;
};

}  // namespace schuss

/// Initialises MPI. Call it once.
extern "C" schuss::MpiCalls* schuss_mpi_start();
