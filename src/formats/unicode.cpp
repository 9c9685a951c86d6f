#include "formats/unicode.h"

#include <simdjson.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "base/text.h"
#include "kernels/text_scan.h"

namespace schuss {
namespace {

constexpr uint64_t kHighBits = 0x8080808080808080;

icu::StringPiece piece_of(std::string_view text) { return {text.data(), static_cast<int32_t>(text.size())}; }

/// What `write(sink, status)` gives.
std::string written_by_icu(const auto& write) {
  std::string text;
  icu::StringByteSink<std::string> sink(&text);
  UErrorCode status = U_ZERO_ERROR;
  write(sink, status);
  if (status > U_ZERO_ERROR) fail("ICU failed with {}", u_errorName(status));
  return text;
}

std::string composed(std::string_view text) {
  return written_by_icu([&](icu::ByteSink& sink, UErrorCode& status) {
    if (const icu::Normalizer2* form = icu::Normalizer2::getNFCInstance(status))
      form->normalizeUTF8(0, piece_of(text), sink, nullptr, status);
  });
}

/// The length of the ASCII at the start.
size_t ascii_start(std::string_view text) {
  size_t size = 0;
  for (uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, &text[size], sizeof word);
    if ((word & kHighBits) != 0) break;
  }
  while (size < text.size() && static_cast<unsigned char>(text[size]) < 0x80) ++size;
  return size;
}

/// Calls visit(character, its first byte, its length) for each character beyond ASCII.
void for_each_wide_character(std::string_view text, const auto& visit) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t next = 0; next < text.size();) {
    next += ascii_start(text.substr(next));
    if (next == text.size()) break;
    const size_t start = next;
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);  // NOLINT: ICU's macro
    if (character >= 0x80) visit(character, start, next - start);
  }
}

/// Soft hyphen, space of no width, marks of direction and byte order mark.
bool is_invisible(UChar32 c) { return c == 0xad || c == 0x200b || c == 0x200e || c == 0x200f || c == 0xfeff; }

}  // namespace

bool is_ascii(std::string_view text) { return kernels::is_ascii(text); }

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

// By the first bytes of those characters, which Western letters, Greek, Cyrillic and most of Chinese do not share.
bool has_other_spelling(std::string_view text) {
  return std::ranges::any_of(text.substr(ascii_start(text)), [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte >= 0xc2 &&
           (byte == 0xc2 || byte == 0xcc || byte == 0xcd || (byte >= 0xe1 && byte <= 0xe3) || byte == 0xef);
  });
}

std::string usual_spelling(std::string_view text) {
  if (!has_other_spelling(text)) return std::string(trim(text));
  std::string plain;
  size_t copied = 0;
  for_each_wide_character(text, [&](UChar32 character, size_t start, size_t size) {
    if (!is_invisible(character) && u_charType(character) != U_SPACE_SEPARATOR) return;
    plain.append(text, copied, start - copied).append(is_invisible(character) ? "" : " ");
    copied = start + size;
  });
  return composed(trim(plain.append(text, copied)));
}

std::string folded_spelling(std::string_view text) {
  if (is_ascii(text)) return lower_case(trim(text));
  const std::string usual = usual_spelling(text);
  return written_by_icu([&](icu::ByteSink& sink, UErrorCode& status) {
    icu::CaseMap::utf8Fold(U_FOLD_CASE_DEFAULT, piece_of(usual), sink, nullptr, status);
  });
}

std::string folded_name(std::string_view name) {
  std::string folded = folded_spelling(name);
  std::erase_if(folded, [](char c) { return is_blank(c) || c == '_' || c == '-' || c == '.'; });
  return folded;
}

void fold_letters(char* text, size_t size) {
  const std::string_view all(text, size);
  bool has_accents_apart = false;
  for_each_wide_character(all, [&](UChar32 character, size_t start, size_t length) {
    const uint32_t kind = U_MASK(u_charType(character));
    has_accents_apart = has_accents_apart || (kind & U_GC_MN_MASK) != 0;
    if ((kind & (U_GC_P_MASK | U_GC_Z_MASK)) != 0 || character == 0x200b || character == 0xfeff) {
      std::memset(text + start, ' ', length);
    } else if ((kind & (U_GC_LU_MASK | U_GC_LT_MASK)) != 0) {
      const UChar32 lower = u_tolower(character);
      if (static_cast<size_t>(U8_LENGTH(lower)) == length) U8_APPEND_UNSAFE(text, start, lower);  // NOLINT: likewise
    }
  });
  if (!has_accents_apart) return;
  const std::string joined = composed(all);
  if (joined.size() <= size) std::fill(std::ranges::copy(joined, text).out, text + size, ' ');
}

}  // namespace schuss
