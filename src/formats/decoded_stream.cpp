#include "formats/decoded_stream.h"

#include <unicode/ucnv.h>

#include <array>

#include "base/fail.h"
#include "base/module.h"
#include "base/text.h"
#include "formats/charsets_module.h"
#include "formats/unicode.h"

namespace schuss {

class DecodedStream::Converter {
 public:
  explicit Converter(const std::string& encoding) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(encoding.c_str(), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (status > U_ZERO_ERROR || encoding.empty()) {
      fail<UsageError>("--encoding takes a name such as utf-8, utf-16le, windows-1250 or shift_jis, not {}",
                       in_quotes(encoding));
    }
  }

  bool is_utf8() const { return ucnv_getType(from_.getAlias()) == UCNV_UTF8; }

  /// Appends to `text`. A character may go on in the next call. Returns false at bytes that are none.
  bool convert(std::string_view bytes, bool is_last, std::string& text) {
    const char* next = bytes.data();
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    while (status == U_BUFFER_OVERFLOW_ERROR) {
      const size_t before = text.size();
      text.resize(before + bytes.size() + bytes.size() / 8 + 64);
      char* out = &text[before];
      status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, text.data() + text.size(), &next,
                     bytes.data() + bytes.size(), pivot_.data(), &pivot_read_, &pivot_written_,
                     pivot_.data() + pivot_.size(), 0, static_cast<UBool>(is_last), &status);
      text.resize(static_cast<size_t>(out - text.data()));
    }
    converted_ += static_cast<uint64_t>(next - bytes.data());
    return status <= U_ZERO_ERROR;
  }
  uint64_t converted() const { return converted_; }

 private:
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 2048> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  uint64_t converted_ = 0;
};

DecodedStream::DecodedStream(ByteStream& bytes, const std::optional<std::string>& encoding) : bytes_(bytes) {
  if (encoding) use(*encoding);
}

DecodedStream::~DecodedStream() = default;

size_t DecodedStream::read(std::span<char> into) {
  size_t size = give(into);
  for (bool has_more = true; has_more && size < into.size(); size += give(into.subspan(size))) {
    const std::span<char> room = into.subspan(size);
    const std::string_view got(room.data(), bytes_.read(room));
    has_more = got.size() == room.size();
    if (!converter_ && unconverted_.empty() && (is_decided_ || is_plain(got))) {
      is_at_start_ = is_at_start_ && got.empty();
      return size + got.size();
    }
    const bool is_last = !has_more && !bytes_.is_paused() && !bytes_.was_stopped();
    unconverted_ += got;
    if (!is_decided_) decide(is_last);
    if (!is_decided_) continue;
    if (!converter_) {
      ready_ += unconverted_;
    } else if (!converter_->convert(unconverted_, is_last, ready_)) {
      fail("{} is cut short, damaged or not {} text, at byte {}. If it has another encoding, name that with --encoding",
           printable(bytes_.name()), printable(converted_from_), with_commas(converter_->converted()));
    }
    unconverted_.clear();
  }
  return size;
}

void DecodedStream::forget_unread() {
  unconverted_.clear();
  ready_.clear();
  given_ = 0;
}

/// Those of UTF-16 would pass for ASCII.
bool DecodedStream::starts_with_zeros(std::string_view bytes) const {
  return is_at_start_ && bytes.substr(0, 8).find('\0') != std::string_view::npos;
}

bool DecodedStream::is_plain(std::string_view bytes) const {
  return schuss::is_ascii(bytes) && !starts_with_zeros(bytes);
}

/// It goes by whole lines, as the last character may be incomplete. No row can be used before its line ends.
void DecodedStream::decide(bool is_last) {
  const bool takes_all = is_last || unconverted_.size() > 4 * kChunkBytes;
  const std::string_view lines(unconverted_.data(),
                               takes_all ? unconverted_.size() : unconverted_.find_last_of("\r\n") + 1);
  if (is_plain(lines)) {
    is_at_start_ = is_at_start_ && lines.empty();
    ready_ += lines;
    unconverted_.erase(0, lines.size());
    return;
  }
  is_decided_ = true;
  if (is_utf8(lines) && !starts_with_zeros(lines)) return;
  decltype(&schuss_detect_unicode) detect = nullptr;
  Module("charsets", printable(bytes_.name()) + " is not UTF-8, and schuss lacks its detector. Pass --encoding")
      .look_up("schuss_detect_unicode", detect);
  const char* found = detect(unconverted_.data(), static_cast<int32_t>(std::min<size_t>(unconverted_.size(), 1 << 20)));
  use(found != nullptr ? found : "Windows-1252");
}

void DecodedStream::use(const std::string& encoding) {
  is_decided_ = true;
  auto converter = std::make_unique<Converter>(encoding);
  if (converter->is_utf8()) return;
  converter_ = std::move(converter);
  converted_from_ = encoding;
}

size_t DecodedStream::give(std::span<char> into) {
  const size_t size = ready_.copy(into.data(), into.size(), given_);
  given_ += size;
  if (given_ == ready_.size()) {
    ready_.clear();
    given_ = 0;
  }
  return size;
}

}  // namespace schuss
