#include "kernels/text_scan.h"

#include <algorithm>
#include <string>
#include <vector>

#include "instruction_sets.h"
#include "property.h"

namespace schuss::test {
namespace {

struct Scan {
  std::vector<int32_t> cuts{-1};
  std::vector<uint32_t> line_starts{0};
  size_t whole_length = 0;
  bool open_quote = false;
  bool has_quoted_cell = false;

  void cut(size_t position, char delimiter) {
    cuts.push_back(static_cast<int32_t>(position));
    if (delimiter != '\n') return;
    line_starts.push_back(static_cast<uint32_t>(cuts.size() - 1));
    whole_length = position + 1;
  }
};

Scan scan_cells_bytewise(std::string_view text, char separator, char quote) {
  Scan scan;
  bool cell_is_blank = true;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (scan.open_quote) {
      if (c != quote) continue;
      const bool is_doubled = i + 1 < text.size() && text[i + 1] == quote;
      i += is_doubled ? 1 : 0;
      scan.open_quote = is_doubled;
      scan.has_quoted_cell = true;
    } else if (c == separator || c == '\n') {
      scan.cut(i, c);
      cell_is_blank = true;
    } else if (c != ' ') {
      scan.open_quote = cell_is_blank && quote != 0 && c == quote;
      cell_is_blank = false;
    }
  }
  return scan;
}

/// The text in a Buffer, followed by delimiters that a kernel reads but must not count.
class TextWithTail {
 public:
  explicit TextWithTail(const std::string& text) : size_(text.size()) {
    const std::string all = text + ",\"\n :\t;\n\"";
    bytes_.assign(all.begin(), all.end());
  }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  Buffer<char> bytes_;
  size_t size_;
};

/// Up to five blocks of 64 bytes, from a random part of the alphabet so that some texts are nothing but delimiters.
std::string draw_text(const std::string& alphabet) {
  const auto letters = *rc::gen::container<std::string>(*between(1, 12), rc::gen::elementOf(alphabet));
  return *rc::gen::container<std::string>(*between(0, 320), rc::gen::elementOf(letters));
}

template <class T>
std::vector<T> as_vector(const Buffer<T>& buffer) {
  return {buffer.begin(), buffer.end()};
}

void assert_cells_as_bytewise(const std::string& text, char separator, char quote, kernels::Cuts& cuts) {
  const TextWithTail stored(text);
  const Scan expected = scan_cells_bytewise(text, separator, quote);
  kernels::cut_cells(stored.view(), separator, quote, cuts);
  RC_ASSERT(as_vector(cuts.cuts) == expected.cuts);
  RC_ASSERT(as_vector(cuts.line_starts) == expected.line_starts);
  RC_ASSERT(cuts.line_breaks == static_cast<size_t>(std::ranges::count(text, '\n')));
  RC_ASSERT(cuts.open_quote == expected.open_quote);
  const bool has_blanks = text.find_first_of(separator == '\t' ? " \r" : " \r\t") != std::string::npos;
  if (!expected.open_quote) RC_ASSERT(cuts.padded == (has_blanks || expected.has_quoted_cell));
  RC_ASSERT(kernels::whole_records(stored.view(), separator, quote) == expected.whole_length);
}

SUITE_ON_EACH_INSTRUCTION_SET(TextScan);

TEST_P(TextScan, CellsAreThoseOfABytewiseScan) {
  kernels::Cuts cuts;  // used again and again, as the parsers do
  check_property([&] {
    const char separator = *rc::gen::elementOf(std::string(",;\t "));
    const char quote = *between(0, 4) == 0 ? '\0' : '"';
    const std::string alphabet = std::string("a1\xc3\"\"\"\n\n\r\t ,") + separator + separator + '\0';
    assert_cells_as_bytewise(draw_text(alphabet), separator, quote, cuts);
  });
}

TEST_P(TextScan, QuotesMayStraddleBlocksAnywhere) {
  const std::string record = ",  \"a,\"\"\n\"\"\",5\" pipe,\"\"\n";
  for (size_t shift = 0; shift <= 130; ++shift) {
    const TextWithTail text(std::string(shift, 'x') + record + "\"cut\nshort");
    kernels::Cuts cuts;
    kernels::cut_cells(text.view(), ',', '"', cuts);
    const auto at = static_cast<int32_t>(shift);
    EXPECT_EQ(as_vector(cuts.cuts), (std::vector{-1, at, at + 12, at + 20, at + 23})) << shift;
    EXPECT_EQ(cuts.records(), 1U) << shift;
    EXPECT_TRUE(cuts.open_quote) << shift;
    EXPECT_EQ(kernels::whole_records(text.view(), ',', '"'), shift + record.size()) << shift;
  }
}

TEST_P(TextScan, WordsAreThoseOfABytewiseScan) {
  kernels::Cuts cuts;
  check_property([&] {
    const std::string text = draw_text("ab1\xc3\",. :|\t\r\n");
    Scan expected;
    for (size_t i = 0; i < text.size(); ++i) {
      if (std::string_view(" :|\t\r\n").find(text[i]) != std::string_view::npos) expected.cut(i, text[i]);
    }
    kernels::cut_words(TextWithTail(text).view(), cuts);
    RC_ASSERT(as_vector(cuts.cuts) == expected.cuts);
    RC_ASSERT(as_vector(cuts.line_starts) == expected.line_starts);
    RC_ASSERT(cuts.line_breaks == expected.line_starts.size() - 1);
  });
}

}  // namespace
}  // namespace schuss::test
