#include "base/buffer.h"

#include <sys/mman.h>

#include <cstring>

namespace schuss {
namespace {

constexpr std::align_val_t kCacheLine{64};

// Linux aligns a mapping to huge pages when its length is a multiple of theirs.
size_t mapped_length(size_t bytes) { return round_up(bytes + 2 * kBufferSlack, kMappedBytes); }

}  // namespace

void* allocate_buffer(size_t bytes) {
  if (bytes < kMappedBytes) {
    auto* memory = static_cast<char*>(::operator new(bytes + 2 * kBufferSlack, kCacheLine));
    std::memset(memory, 0, kBufferSlack);
    std::memset(memory + kBufferSlack + bytes, 0, kBufferSlack);
    return memory + kBufferSlack;
  }
  void* memory =
      mmap(nullptr, mapped_length(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, mapped_length(bytes), MADV_HUGEPAGE);
  return static_cast<char*>(memory) + kBufferSlack;
}

void free_buffer(void* memory, size_t bytes) noexcept {
  char* start = static_cast<char*>(memory) - kBufferSlack;
  if (bytes < kMappedBytes) {
    ::operator delete(start, kCacheLine);
  } else {
    munmap(start, mapped_length(bytes));
  }
}

}  // namespace schuss
