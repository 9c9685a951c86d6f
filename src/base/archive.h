#pragma once

// The binary form of stored values. A type lists its fields once, for both directions:
//   void serialize(auto& archive) { archive(first, second); }
// Numbers are little-endian; strings and vectors start with a 64-bit count; an optional starts with a flag.

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/buffer.h"
#include "schuss/error.h"

namespace schuss {

static_assert(std::endian::native == std::endian::little, "stored files are little-endian");

template <class T>
concept PlainValue = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// Stored bytes whose checksum holds, but which no schuss wrote.
class Malformed : public Error {
 public:
  Malformed() : Error("its contents are inconsistent") {}
};

inline void expect_well_formed(bool condition) {
  if (!condition) throw Malformed();
}

class ArchiveWriter {
 public:
  static constexpr bool kLoading = false;

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  /// Keeps its memory.
  void clear() { bytes_.clear(); }
  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  void put_bytes(const void* data, size_t size) {
    if (size == 0) return;
    bytes_.resize(bytes_.size() + size);
    std::memcpy(bytes_.data() + bytes_.size() - size, data, size);
  }
  void put(const PlainValue auto& value) { put_bytes(&value, sizeof value); }
  void put(const std::string& text) {
    put(uint64_t{text.size()});
    put_bytes(text.data(), text.size());
  }
  template <class T, class Allocator>
  void put(const std::vector<T, Allocator>& items) {
    put(uint64_t{items.size()});
    if constexpr (PlainValue<T>) {
      put_bytes(items.data(), items.size() * sizeof(T));
    } else {
      for (const T& item : items) put(item);
    }
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
    requires std::is_class_v<T>
  void put(const T& value) {
    const_cast<T&>(value).serialize(*this);  // writing changes nothing
  }

  Buffer<char> bytes_;
};

class ArchiveReader {
 public:
  static constexpr bool kLoading = true;

  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}
  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  bool done() const { return rest_.empty(); }

 private:
  void get_bytes(void* data, size_t size) {
    expect_well_formed(size <= rest_.size());
    if (size > 0) std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }
  size_t get_count(size_t item_size) {
    uint64_t count = 0;
    get(count);
    expect_well_formed(count <= rest_.size() / item_size);
    return count;
  }
  void get(PlainValue auto& value) { get_bytes(&value, sizeof value); }
  void get(bool& value) {
    uint8_t byte = 0;
    get(byte);
    value = byte != 0;
  }
  void get(std::string& text) {
    text.resize(get_count(1));
    get_bytes(text.data(), text.size());
  }
  template <class T, class Allocator>
  void get(std::vector<T, Allocator>& items) {
    items.clear();
    if constexpr (PlainValue<T>) {
      items.resize(get_count(sizeof(T)));
      get_bytes(items.data(), items.size() * sizeof(T));
    } else {
      for (size_t left = get_count(1); left > 0; --left) get(items.emplace_back());
    }
  }
  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    value.reset();
    if (present) get(value.emplace());
  }
  template <class T>
    requires std::is_class_v<T>
  void get(T& value) {
    value.serialize(*this);
  }

  std::string_view rest_;
};

}  // namespace schuss
