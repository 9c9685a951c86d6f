#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace schuss {

/// Bytes before and after every Buffer that may be read, so that vector code needs no special case at the edges.
inline constexpr size_t kBufferSlack = 128;
/// From this size on, memory comes straight from the kernel: zeroed, on huge pages and untouched until it is used.
inline constexpr size_t kMappedBytes = size_t{2} << 20;

void* allocate_buffer(size_t bytes);
void free_buffer(void* memory, size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
  void deallocate(T* memory, size_t count) noexcept { free_buffer(static_cast<void*>(memory), count * sizeof(T)); }
  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A vector for hot data: aligned to a cache line, and resize() leaves new elements uninitialised.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

template <class T>
Buffer<T> zeros(size_t count) {
  Buffer<T> buffer(count);
  if (count * sizeof(T) < kMappedBytes) std::fill(buffer.begin(), buffer.end(), T{});
  return buffer;
}

/// Extends a table with zeros. It grows at least twofold, so that repeated calls take linear time.
template <class T>
void extend_with_zeros(Buffer<T>& table, size_t count) {
  if (count <= table.size()) return;
  Buffer<T> larger = zeros<T>(std::max(count, 2 * table.size()));
  std::copy(table.begin(), table.end(), larger.begin());
  table = std::move(larger);
}

/// Makes room for `count` elements of scratch without keeping the old ones.
template <class T>
T* scratch(Buffer<T>& buffer, size_t count) {
  if (count > buffer.capacity()) buffer = Buffer<T>(count + count / 4);
  buffer.resize(count);
  return buffer.data();
}

constexpr size_t round_up(size_t value, size_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace schuss
