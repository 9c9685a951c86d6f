#pragma once

// Finds the structure of text 64 bytes at a time. The text must lie in a Buffer, whose slack these functions read.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace schuss::kernels {

/// The positions of the delimiters in a text. Piece i lies between cuts[i] and cuts[i + 1]; cuts[0] is -1.
struct Cuts {
  Buffer<int32_t> cuts;
  Buffer<uint32_t> line_starts;  ///< The first piece of each record, and one past the last piece.
  size_t line_breaks = 0;        ///< Those inside quotes too.
  bool padded = false;           ///< Some piece may have quotes or white space round it.
  bool open_quote = false;       ///< The text ends inside quotes.

  size_t records() const { return line_starts.size() - 1; }
};

/// Cuts at separators and line feeds outside quotes. A quote opens only at the start of a cell, blanks aside, and a
/// doubled one stands for itself (RFC 4180). A `quote` of 0 turns quoting off.
void cut_cells(std::string_view text, char separator, char quote, Cuts& cuts);

/// Cuts at white space, colons and vertical bars: the delimiters of LIBSVM and of VW's format.
void cut_words(std::string_view text, Cuts& cuts);

/// Puts A to Z in lower case, and lists the start and the end of each run of letters, digits, underscores and bytes
/// beyond ASCII. Returns whether there are such bytes.
bool find_words(Buffer<char>& text, Buffer<int32_t>& edges);

/// This text may lie anywhere.
bool is_ascii(std::string_view text);

/// The length of the whole records at the start of the text.
size_t whole_records(std::string_view text, char separator, char quote);

}  // namespace schuss::kernels
