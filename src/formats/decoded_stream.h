#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "formats/byte_stream.h"

namespace schuss {

/// The text of a ByteStream in UTF-8. ASCII reads alike in most encodings, so the first bytes beyond it decide,
/// wherever they are. ICU detects Unicode's forms, and other text is Windows-1252, as in a web browser.
class DecodedStream {
 public:
  /// Throws UsageError for an `encoding` that ICU does not know.
  DecodedStream(ByteStream& bytes, const std::optional<std::string>& encoding);
  DecodedStream(const DecodedStream&) = delete;
  DecodedStream& operator=(const DecodedStream&) = delete;
  ~DecodedStream();

  /// As ByteStream::read(). UTF-8 is not checked, and stays where it was read.
  size_t read(std::span<char> into);
  /// For when the bytes go on from another place.
  void forget_unread();

  /// All text so far was ASCII.
  bool is_ascii() const { return !is_decided_; }
  /// Empty while the bytes are the text.
  const std::string& converted_from() const { return converted_from_; }

 private:
  class Converter;

  bool starts_with_zeros(std::string_view bytes) const;
  bool is_plain(std::string_view bytes) const;
  void decide(bool is_last);
  void use(const std::string& encoding);
  size_t give(std::span<char> into);

  ByteStream& bytes_;
  bool is_at_start_ = true;
  bool is_decided_ = false;
  std::string converted_from_;
  std::unique_ptr<Converter> converter_;
  std::string unconverted_;
  std::string ready_;
  size_t given_ = 0;  // of ready_
};

}  // namespace schuss
