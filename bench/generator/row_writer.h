#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "generator/decimal.h"

namespace schuss::bench {

enum class Format : uint8_t { kCsv, kLibsvm, kVw };

// As printf's %g or %e with this precision.
struct Spelling {
  std::chars_format format = std::chars_format::general;
  int precision = 6;
};

// Spells rows on standard output: a label, then the cells from left to right, then end_row().
// VW gets the form that it reads fastest: few namespaces, whole numbers as names and no zeros.
class RowWriter {
 public:
  explicit RowWriter(Format format);

  void header(std::string_view names);
  void class_label(bool positive, Spelling spelling = {});
  void numeric_label(Decimal label);
  // For VW alone: the cells that follow are in this namespace.
  void name_space(std::string_view name);
  void number(size_t index, Decimal value);
  void number(size_t index, double value, Spelling spelling);
  // A table gets the prose, whose quotes must be doubled, and VW its words, each after a space.
  void text(std::string_view prose, std::string_view words);
  void category(uint32_t id);
  void empty_cell();
  void end_row();
  void flush();

 private:
  void end_label();
  void begin_number(size_t index);
  void put(char character) { buffer_[size_++] = character; }
  void put(std::string_view text);
  void put(Decimal number);
  void put(double number, Spelling spelling);

  Format format_;
  std::vector<char> buffer_;
  size_t size_ = 0;
};

}  // namespace schuss::bench
