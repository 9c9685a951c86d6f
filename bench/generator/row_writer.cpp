#include "generator/row_writer.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace schuss::bench {
namespace {

constexpr size_t kFlushBytes = size_t{64} << 10;
// Longer than any row, so that put() needs no test for room.
constexpr size_t kSpareBytes = size_t{128} << 10;

}  // namespace

RowWriter::RowWriter(Format format) : format_(format), buffer_(kFlushBytes + kSpareBytes) {}

void RowWriter::header(std::string_view names) {
  if (format_ != Format::kCsv) return;
  put(names);
  end_row();
}

void RowWriter::class_label(bool positive, Spelling spelling) {
  format_ == Format::kCsv ? put(positive ? 1.0 : 0.0, spelling) : put(positive ? "1" : "-1");
  end_label();
}

void RowWriter::numeric_label(Decimal label) {
  put(label);
  end_label();
}

void RowWriter::name_space(std::string_view name) {
  if (format_ != Format::kVw) return;
  if (buffer_[size_ - 1] != '|') put(" |");
  put(name);
}

void RowWriter::number(size_t index, Decimal value) {
  if (format_ != Format::kCsv && value.units() == 0) return;
  begin_number(index);
  put(value);
}

void RowWriter::number(size_t index, double value, Spelling spelling) {
  begin_number(index);
  put(value, spelling);
}

void RowWriter::text(std::string_view prose, std::string_view words) {
  if (format_ != Format::kCsv) return put(words);
  put(",\"");
  put(prose);
  put('"');
}

void RowWriter::category(uint32_t id) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  put(format_ == Format::kCsv ? ',' : ' ');
  for (int shift = 28; shift >= 0; shift -= 4) put(kHexDigits[(id >> shift) % 16]);
}

void RowWriter::empty_cell() {
  if (format_ == Format::kCsv) put(',');
}

void RowWriter::end_row() {
  put('\n');
  if (size_ >= kFlushBytes) flush();
}

void RowWriter::flush() {
  if (std::fwrite(buffer_.data(), 1, size_, stdout) != size_ || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  size_ = 0;
}

void RowWriter::end_label() {
  if (format_ == Format::kVw) put(" |");
}

void RowWriter::begin_number(size_t index) {
  if (format_ == Format::kCsv) return put(',');
  put(' ');
  put(Decimal(static_cast<double>(index), 0));
  put(':');
}

void RowWriter::put(double number, Spelling spelling) {
  const char* end = std::to_chars(&buffer_[size_], &buffer_.back(), number, spelling.format, spelling.precision).ptr;
  size_ = static_cast<size_t>(end - buffer_.data());
}

void RowWriter::put(std::string_view text) {
  for (const char character : text) put(character);
}

void RowWriter::put(Decimal number) {
  // Signs are random, so a branch on them would be mispredicted half the time.
  buffer_[size_] = '-';
  char* const first = &buffer_[size_ + static_cast<size_t>(number.units() < 0)];
  char* last = first;
  auto rest = static_cast<uint64_t>(std::abs(number.units()));
  for (size_t digits = 1; rest != 0 || digits <= number.places() + 1; ++digits, rest /= 10) {
    *last++ = static_cast<char>('0' + (rest % 10));
    if (digits == number.places()) *last++ = '.';
  }
  std::reverse(first, last);
  size_ = static_cast<size_t>(last - buffer_.data());
}

}  // namespace schuss::bench
