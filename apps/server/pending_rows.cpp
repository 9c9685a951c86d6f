#include "server/pending_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/text.h"

namespace schuss::server {
namespace {

// A row is packed as a mark, and for each cell a letter for its type, then its name and its text, each after its size.

constexpr size_t kLongSize = 255;  // after which the size follows in four bytes

size_t packed_size(std::string_view text) { return text.size() + (text.size() < kLongSize ? 1 : 1 + sizeof(uint32_t)); }

char* pack(std::string_view text, char* out) {
  *out++ = static_cast<char>(std::min(text.size(), kLongSize));
  if (const auto size = static_cast<uint32_t>(text.size()); size >= kLongSize) {
    std::memcpy(out, &size, sizeof size);
    out += sizeof size;
  }
  return std::ranges::copy(text, out).out;
}

std::string_view unpack(std::string_view& packed) {
  uint32_t size = static_cast<unsigned char>(packed.front());
  packed.remove_prefix(1);
  if (size == kLongSize) {
    std::memcpy(&size, packed.data(), sizeof size);
    packed.remove_prefix(sizeof size);
  }
  const std::string_view text = packed.substr(0, size);
  packed.remove_prefix(size);
  return text;
}

}  // namespace

PendingRows::PendingRows(double seconds, uint64_t bytes) : seconds_(seconds), most_bytes_(bytes) {
  std::random_device random;
  prefix_ = fmt::format("{:08x}{:04x}-", random(), random() & 0xffff);
}

uint64_t PendingRows::bytes_of(const Waiting& row) {
  constexpr uint64_t kAllocationBytes = 24;
  return sizeof row + (row.cells.empty() ? 0 : row.cells.size() + kAllocationBytes);
}

void PendingRows::drop_old(double now) {
  while (!rows_.empty()) {
    const Waiting& oldest = rows_.front();
    const bool is_over = oldest.cells.empty() || now - oldest.since > seconds_;
    if (!is_over && bytes_ <= most_bytes_) return;
    crowded_out_ += is_over ? 0 : 1;
    bytes_ -= bytes_of(oldest);
    rows_.pop_front();
    ++first_number_;
  }
}

void PendingRows::add(Row row, double now, std::string& id) {
  size_t size = 1;
  for (const Cell& cell : row) size += 1 + packed_size(cell.name) + packed_size(cell.text);
  std::string packed(size, 'r');
  char* out = &packed[1];
  for (const Cell& cell : row) {
    *out++ = std::isnan(cell.number) ? 't' : 'n';
    out = pack(cell.text, pack(cell.name, out));
  }
  id.append(prefix_).append(fmt::format_int(first_number_ + rows_.size()).c_str());
  bytes_ += bytes_of(rows_.emplace_back(Waiting{now, std::move(packed)}));
  drop_old(now);
}

PendingRows::Waiting* PendingRows::row_of(std::string_view id) {
  if (!id.starts_with(prefix_)) return nullptr;
  const std::optional<uint64_t> number = to_whole_number(id.substr(prefix_.size()));
  if (!number || *number - first_number_ >= rows_.size() || id.substr(prefix_.size()) != std::to_string(*number))
    return nullptr;
  Waiting& row = rows_[*number - first_number_];
  return row.cells.empty() ? nullptr : &row;
}

bool PendingRows::find(std::string_view id, double now, const std::function<void(const Cell&)>& visit) {
  drop_old(now);
  const Waiting* row = row_of(id);
  if (row == nullptr) return false;
  for (std::string_view packed = std::string_view(row->cells).substr(1); !packed.empty();) {
    const bool is_number = packed.front() == 'n';
    packed.remove_prefix(1);
    Cell cell{unpack(packed)};
    cell.text = unpack(packed);
    if (is_number) cell.number = to_number(cell.text).value_or(NAN);
    visit(cell);
  }
  return true;
}

void PendingRows::remove(std::string_view id) {
  Waiting* row = row_of(id);
  if (row == nullptr) return;
  bytes_ -= bytes_of(*row) - sizeof *row;
  std::string().swap(row->cells);
}

}  // namespace schuss::server
