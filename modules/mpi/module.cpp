#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

#include "cluster/mpi_module.h"

namespace schuss {
namespace {

constexpr size_t kLongestMessage = size_t{1} << 30;  // MPI counts in ints

/// MPI_Wait would spin for as long as another rank works. This adds at most a sixteenth to a long wait.
void wait_politely(MPI_Request& request) {
  using std::chrono::microseconds;
  const auto start = std::chrono::steady_clock::now();
  for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), is_done == 0;) {
    const auto waited = std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
    if (waited > microseconds(2000)) std::this_thread::sleep_for(std::min(waited / 16, microseconds(2000)));
  }
}

void in_messages(size_t size, const auto& transfer) {
  for (size_t done = 0; done < size; done += kLongestMessage)
    transfer(done, static_cast<int>(std::min(kLongestMessage, size - done)));
}

std::vector<int> offsets_of(std::span<const int> sizes) {
  std::vector<int> offsets(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  return offsets;
}

class World : public MpiCalls {
 public:
  World() {
    int level = 0;  // Open MPI grants every level
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours_);
    MPI_Comm_free(&machine);
  }

  size_t rank() const override { return static_cast<size_t>(rank_); }
  size_t ranks() const override { return static_cast<size_t>(ranks_); }
  size_t ranks_on_this_machine() const override { return static_cast<size_t>(neighbours_); }

  void broadcast(uint64_t& size) override {
    MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD, &request_);
    wait_politely(request_);
  }
  void broadcast(std::span<char> bytes) override {
    in_messages(bytes.size(), [&](size_t at, int size) { MPI_Bcast(&bytes[at], size, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }

  void send(size_t to, std::span<const char> bytes) override {
    const auto peer = static_cast<int>(to);
    const uint64_t total = bytes.size();
    MPI_Issend(&total, 1, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD, &request_);
    wait_politely(request_);
    in_messages(total, [&](size_t at, int size) { MPI_Send(&bytes[at], size, MPI_BYTE, peer, 0, MPI_COMM_WORLD); });
  }
  uint64_t receive_size(size_t from) override {
    uint64_t size = 0;
    MPI_Irecv(&size, 1, MPI_UINT64_T, static_cast<int>(from), 0, MPI_COMM_WORLD, &request_);
    wait_politely(request_);
    return size;
  }
  void receive(size_t from, std::span<char> bytes) override {
    in_messages(bytes.size(), [&](size_t at, int size) {
      MPI_Recv(&bytes[at], size, MPI_BYTE, static_cast<int>(from), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }

  void exchange(std::span<const int> sizes_out, std::span<int> sizes_in) override {
    MPI_Alltoall(sizes_out.data(), 1, MPI_INT, sizes_in.data(), 1, MPI_INT, MPI_COMM_WORLD);
  }
  void exchange(const char* out, std::span<const int> sizes_out, char* in, std::span<const int> sizes_in) override {
    MPI_Alltoallv(out, sizes_out.data(), offsets_of(sizes_out).data(), MPI_BYTE, in, sizes_in.data(),
                  offsets_of(sizes_in).data(), MPI_BYTE, MPI_COMM_WORLD);
  }
  bool any(bool condition) override {
    int flag = condition ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return flag != 0;
  }

  void begin_poll(uint32_t flags) override {
    poll_flags_ = flags;
    MPI_Iallreduce(MPI_IN_PLACE, &poll_flags_, 1, MPI_UINT32_T, MPI_BOR, MPI_COMM_WORLD, &request_);
  }
  std::optional<uint32_t> end_poll(bool waits) override {
    if (waits) wait_politely(request_);
    int is_done = 0;
    MPI_Test(&request_, &is_done, MPI_STATUS_IGNORE);  // a request that has ended is null, and counts as done
    return is_done != 0 ? std::optional(poll_flags_) : std::nullopt;
  }

  void finalise() override { MPI_Finalize(); }

 private:
  int rank_ = 0;
  int ranks_ = 1;
  int neighbours_ = 1;
  uint32_t poll_flags_ = 0;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace
}  // namespace schuss

extern "C" schuss::MpiCalls* schuss_mpi_start() {
  static schuss::World world;  // as MPI's own state is the process's
  return &world;
}
