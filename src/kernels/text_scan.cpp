#include "kernels/text_scan.h"

#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/text_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace schuss::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

constexpr size_t kBlock = 64;
using Bytes = hn::CappedTag<uint8_t, kBlock>;

/// Bit i tells whether byte i of the block passes the test.
template <class Test>
HWY_INLINE uint64_t bytes_that(const char* block, Test test) {
  const Bytes d;
  uint64_t bits = 0;
  for (size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
    uint64_t lanes = 0;
    hn::StoreMaskBits(d, test(hn::LoadU(d, reinterpret_cast<const uint8_t*>(block) + i)),
                      reinterpret_cast<uint8_t*>(&lanes));
    bits |= lanes << i;
  }
  return bits;
}

template <class... Chars>
HWY_INLINE uint64_t where(const char* block, char character, Chars... others) {
  return bytes_that(block, [=](hn::Vec<Bytes> bytes) HWY_ATTR {
    auto found = hn::Eq(bytes, hn::Set(Bytes(), static_cast<uint8_t>(character)));
    ((found = hn::Or(found, hn::Eq(bytes, hn::Set(Bytes(), static_cast<uint8_t>(others))))), ...);
    return found;
  });
}

HWY_INLINE uint64_t up_to(const char* block, uint8_t highest) {
  return bytes_that(
      block, [=](hn::Vec<Bytes> bytes) HWY_ATTR { return hn::Eq(hn::Min(bytes, hn::Set(Bytes(), highest)), bytes); });
}

HWY_INLINE uint64_t first_bits(size_t count) { return count >= kBlock ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

class QuoteTracker {
 public:
  QuoteTracker(std::string_view text, char separator, char quote) : text_(text), separator_(separator), quote_(quote) {}

  /// Bit i tells whether byte start + i is inside quotes.
  HWY_INLINE uint64_t inside(size_t start) {
    uint64_t quotes = quote_ != 0 ? where(text_.data() + start, quote_) & first_bits(text_.size() - start) : 0;
    uint64_t mask = open_ ? ~uint64_t{0} : 0;
    for (; quotes != 0; quotes &= quotes - 1) {
      const int bit = std::countr_zero(quotes);
      const size_t position = start + static_cast<size_t>(bit);
      if (!open_ && position != after_closing_ && !starts_cell(position)) continue;
      if (open_) after_closing_ = position + 1;
      open_ = !open_;
      mask ^= ~uint64_t{0} << bit;
    }
    return mask;
  }
  bool open() const { return open_; }
  bool saw_quotes() const { return after_closing_ > 0; }

 private:
  bool starts_cell(size_t position) const {
    while (position > 0 && text_[position - 1] == ' ' && separator_ != ' ') --position;
    return position == 0 || text_[position - 1] == separator_ || text_[position - 1] == '\n';
  }

  std::string_view text_;
  char separator_;
  char quote_;
  bool open_ = false;
  size_t after_closing_ = 0;
};

/// For each byte, the positions of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    size_t count = 0;
    for (uint8_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

/// Writes more positions than there are and steps over the real ones, because the count is hard to predict.
HWY_INLINE int32_t* write_positions(size_t start, uint64_t marks, int32_t* next) {
  const hn::CappedTag<int32_t, 8> d;
  const hn::Rebind<uint8_t, decltype(d)> narrow;
  auto base = hn::Set(d, static_cast<int32_t>(start));
#pragma GCC unroll 8
  for (size_t byte = 0; byte < kBlock / 8; ++byte, marks >>= 8) {
    const auto bits = static_cast<uint8_t>(marks);
    for (size_t i = 0; i < 8; i += hn::Lanes(d)) {
      hn::StoreU(hn::Add(base, hn::PromoteTo(d, hn::LoadU(narrow, &kSetBits[bits][i]))), d, next + i);
    }
    next += std::popcount(uint32_t{bits});
    base = hn::Add(base, hn::Set(d, 8));
  }
  return next;
}

class CutWriter {
 public:
  CutWriter(size_t text_size, Cuts& cuts)
      : cuts_(cuts),
        first_(scratch(cuts.cuts, text_size + kBlock) + 1),
        next_(first_),
        next_line_(scratch(cuts.line_starts, text_size + kBlock) + 1) {
    cuts.cuts[0] = -1;
    cuts.line_starts[0] = 0;
  }

  HWY_INLINE void add(size_t start, uint64_t delimiters, uint64_t line_feeds) {
    const auto before = static_cast<uint32_t>(next_ - first_);
    do {
      *next_line_ = before + static_cast<uint32_t>(std::popcount(delimiters & (line_feeds ^ (line_feeds - 1))));
      next_line_ += line_feeds != 0 ? 1 : 0;
      line_feeds &= line_feeds - 1;
    } while (line_feeds != 0);
    next_ = write_positions(start, delimiters, next_);
  }

  void finish() {
    cuts_.cuts.resize(static_cast<size_t>(next_ - cuts_.cuts.data()));
    cuts_.line_starts.resize(static_cast<size_t>(next_line_ - cuts_.line_starts.data()));
  }

 private:
  Cuts& cuts_;
  int32_t* first_;
  int32_t* next_;
  uint32_t* next_line_;
};

}  // namespace

void cut_cells_kernel(std::string_view text, char separator, char quote, Cuts& cuts) {
  CutWriter writer(text.size(), cuts);
  QuoteTracker quotes(text, separator, quote);
  const char tab = separator == '\t' ? ' ' : '\t';
  uint64_t padding = 0;
  size_t line_breaks = 0;
  for (size_t start = 0; start < text.size(); start += kBlock) {
    const char* block = text.data() + start;
    const uint64_t valid = first_bits(text.size() - start);
    const uint64_t line_feeds = where(block, '\n') & valid;
    const uint64_t delimiters = (where(block, separator) & valid) | line_feeds;
    line_breaks += static_cast<size_t>(std::popcount(line_feeds));
    uint64_t outside = ~uint64_t{0};
    // One comparison rules out quotes and white space, which most blocks of numbers lack.
    if (quotes.open() || (up_to(block, '"') & ~delimiters) != 0) {
      outside = ~quotes.inside(start);
      padding |= where(block, ' ', '\r', tab) & valid;
    }
    writer.add(start, delimiters & outside, line_feeds & outside);
  }
  writer.finish();
  cuts.line_breaks = line_breaks;
  cuts.padded = padding != 0 || quotes.saw_quotes();
  cuts.open_quote = quotes.open();
}

void cut_words_kernel(std::string_view text, Cuts& cuts) {
  CutWriter writer(text.size(), cuts);
  for (size_t start = 0; start < text.size(); start += kBlock) {
    const char* block = text.data() + start;
    const uint64_t valid = first_bits(text.size() - start);
    const uint64_t line_feeds = where(block, '\n') & valid;
    writer.add(start, (where(block, ' ', ':', '|', '\t', '\r') & valid) | line_feeds, line_feeds);
  }
  writer.finish();
  cuts.line_breaks = cuts.records();
  cuts.padded = cuts.open_quote = false;
}

bool find_words_kernel(Buffer<char>& text, Buffer<int32_t>& edges) {
  const Bytes d;
  const auto among = [d](hn::Vec<Bytes> bytes, uint8_t first, uint8_t last) HWY_ATTR {
    const auto offset = hn::Sub(bytes, hn::Set(d, first));
    return hn::Eq(hn::Min(offset, hn::Set(d, static_cast<uint8_t>(last - first))), offset);
  };
  const size_t size = text.size();
  int32_t* next = scratch(edges, size + kBlock);
  uint64_t beyond_ascii = 0;
  uint64_t was_in_word = 0;
  for (size_t start = 0; start <= size; start += kBlock) {
    char* block = text.data() + start;
    for (size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
      auto* bytes = reinterpret_cast<uint8_t*>(block) + i;
      const auto given = hn::LoadU(d, bytes);
      hn::StoreU(hn::Or(given, hn::IfThenElseZero(among(given, 'A', 'Z'), hn::Set(d, 0x20))), d, bytes);
    }
    const uint64_t valid = first_bits(size - start);
    const uint64_t high = ~up_to(block, 0x7f) & valid;
    const uint64_t plain = bytes_that(block, [=](hn::Vec<Bytes> bytes) HWY_ATTR {
      return hn::Or(hn::Or(among(bytes, 'a', 'z'), among(bytes, '0', '9')), hn::Eq(bytes, hn::Set(d, '_')));
    });
    const uint64_t in_word = high | (plain & valid);
    next = write_positions(start, in_word ^ (in_word << 1 | was_in_word), next);
    was_in_word = in_word >> 63;
    beyond_ascii |= high;
  }
  edges.resize(static_cast<size_t>(next - edges.data()));
  return beyond_ascii != 0;
}

bool is_ascii_kernel(std::string_view text) {
  const Bytes d;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  auto bits = hn::Zero(d);
  size_t i = 0;
  for (const size_t lanes = hn::Lanes(d); i + 2 * lanes <= text.size(); i += 2 * lanes)
    bits = hn::Or3(hn::LoadU(d, bytes + i), hn::LoadU(d, bytes + i + lanes), bits);
  uint8_t rest = 0;
  for (; i < text.size(); ++i) rest |= bytes[i];
  return rest < 0x80 && hn::AllFalse(d, hn::TestBit(bits, hn::Set(d, 0x80)));
}

size_t whole_records_kernel(std::string_view text, char separator, char quote) {
  if (quote == 0 || text.find(quote) == std::string_view::npos) {
    // rfind() goes byte by byte, and a wide row is long.
    const auto* last = text.empty() ? nullptr : static_cast<const char*>(memrchr(text.data(), '\n', text.size()));
    return last == nullptr ? 0 : static_cast<size_t>(last + 1 - text.data());
  }
  QuoteTracker quotes(text, separator, quote);
  size_t length = 0;
  for (size_t start = 0; start < text.size(); start += kBlock) {
    const uint64_t ends = where(text.data() + start, '\n') & ~quotes.inside(start) & first_bits(text.size() - start);
    if (ends != 0) length = start + static_cast<size_t>(std::bit_width(ends));
  }
  return length;
}

}  // namespace schuss::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace schuss::kernels {

HWY_EXPORT(cut_cells_kernel);
HWY_EXPORT(cut_words_kernel);
HWY_EXPORT(find_words_kernel);
HWY_EXPORT(is_ascii_kernel);
HWY_EXPORT(whole_records_kernel);

void cut_cells(std::string_view text, char separator, char quote, Cuts& cuts) {
  HWY_DYNAMIC_DISPATCH(cut_cells_kernel)(text, separator, quote, cuts);
}
void cut_words(std::string_view text, Cuts& cuts) { HWY_DYNAMIC_DISPATCH(cut_words_kernel)(text, cuts); }
bool find_words(Buffer<char>& text, Buffer<int32_t>& edges) {
  return HWY_DYNAMIC_DISPATCH(find_words_kernel)(text, edges);
}
bool is_ascii(std::string_view text) { return HWY_DYNAMIC_DISPATCH(is_ascii_kernel)(text); }
size_t whole_records(std::string_view text, char separator, char quote) {
  return HWY_DYNAMIC_DISPATCH(whole_records_kernel)(text, separator, quote);
}

}  // namespace schuss::kernels
#endif
